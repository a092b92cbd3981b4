// What the user is looking at, and which samples follow from that.

const MAX_PAGE_CELLS = 2000; // More take over a tenth of a second to lay out.
const PAGE_SIZES = { images: 120, texts: 50, table: clamp(Math.floor(MAX_PAGE_CELLS / otherColumns.length), 10, 50) };
const PAGE_SIZE = PAGE_SIZES[listing.layout];

const view = {
  group: allGroup,
  level: null, // The level at the top of the tree and in the map's colours; null for every level.
  terms: [],
  found: everyIndex, // By the search.
  passing: everyIndex, // By the search and the filters, in any group.
  listed: [], // Those of them in the chosen group, in order.
  order: byTypical,
  sortedBy: null, // { column, sign }
  page: 0,
  open: null, // The sample shown in full.
  picked: new Set(),
};

const FLAG_FILTERS = {
  all: () => true,
  outliers: (index) => listing.outlier[index] && hasContent(index),
  fitting: (index) => !listing.outlier[index] && hasContent(index),
  moved: (index) => movedSamples.has(index),
};

const isFiltered = () => view.terms.length > 0 || byId("confidence").selectedIndex > 0 || byId("only").selectedIndex > 0;

function filterSamples() {
  const [low, high] = byId("confidence").value.split("-").map(Number);
  const hasFlag = FLAG_FILTERS[byId("only").value], { confidence } = listing;
  view.passing = view.found.filter((index) => confidence[index] >= low && confidence[index] < high && hasFlag(index));
  for (const id of ["confidence", "only"]) byId(id).classList.toggle("active", byId(id).selectedIndex > 0);
}

function listSamples() {
  const isListed = new Uint8Array(everyIndex.length), query = byId("search").value.trim();
  for (const index of view.passing) isListed[index] = contains(view.group, index);
  view.listed = view.order.filter((index) => isListed[index]);
  if (query) {
    const hasThatId = (index) => idColumn.cells[index] === query;
    view.listed = [...view.listed.filter(hasThatId), ...view.listed.filter((index) => !hasThatId(index))];
  }
  // An edit never reaches a sample that is out of sight.
  view.picked = new Set([...view.picked].filter((index) => isListed[index]));
}

function showSamples({ keepPage = false } = {}) {
  listSamples();
  showCard();
  showPage(keepPage ? view.page : 0, { keepScroll: keepPage });
  showSample();
  drawMapSoon();
}

function searchChanged() {
  view.terms = parseQuery(byId("search").value);
  view.found = findSamples(view.terms);
  filterSamples();
  showTreeSizes();
  showSamples();
}

function clearFilters() {
  byId("search").value = "";
  byId("confidence").selectedIndex = byId("only").selectedIndex = 0;
  searchChanged();
}

function chooseGroup(group) {
  view.group = group;
  revealInTree(group);
  showSamples();
}

/** On a narrow screen, the panes lie far apart. */
function bringIntoView(id) {
  if (isNarrow()) byId(id).scrollIntoView({ block: "start" });
}

function showEdits() {
  buildGroups();
  view.group = groupWithKey(view.group.key);
  filterSamples();
  showTree();
  placeMapLabels();
  showSamples({ keepPage: true });
  showSaving();
}

/** Sorts the list by rising `keyOf(index)`, with the samples that have no content last. */
function sortSamples(name, keyOf) {
  const keys = everyIndex.map((index) => (hasContent(index) ? keyOf(index) : Number.MAX_VALUE));
  setOrder(name, byTypical.toSorted((a, b) => keys[a] - keys[b]));
}

function setOrder(name, order, sortedBy = null) {
  Object.assign(view, { order, sortedBy });
  byId("order").value = name;
  showSamples();
}

const SAMPLE_ORDERS = {
  typical: (index) => listing.offCentre[index],
  doubtful: (index) => listing.confidence[index],
  unusual: (index) => listing.typicality[index],
  row: (index) => listing.row[index],
};

/** Sorts by a column's ranks; a second call turns the order round. Empty cells go last. */
function sortByColumn(column) {
  const sign = view.sortedBy?.column === column ? -view.sortedBy.sign : 1, { cells, ranks } = column;
  const values = ranks ?? (column.kind === "number" && cells.map(Number));
  const isNumeric = ranks || (values && !values.some(Number.isNaN));
  const isFilled = (index) => (ranks ? ranks[index] >= 0 : Boolean(cells[index]));
  const compare = isNumeric ? (a, b) => values[a] - values[b] : (a, b) => compareText(cells[a], cells[b]);
  const filled = byTypical.filter(isFilled).sort((a, b) => sign * compare(a, b));
  setOrder("column", filled.concat(byTypical.filter((index) => !isFilled(index))), { column, sign });
}
