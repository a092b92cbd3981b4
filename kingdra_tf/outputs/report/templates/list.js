// One page of the listed samples: as texts, as a table or as pictures.

const EXCERPT_LENGTH = 320, CELL_LENGTH = 120;
const MAX_TEXT_FACTS = 6;
const tableColumns = otherColumns.slice(0, about.tableColumns);

const pageCount = () => Math.max(1, Math.ceil(view.listed.length / PAGE_SIZE));
const itemOf = (index) => byId("list").querySelector(`[data-key="sample-${index}"]`);
const showsCluster = () => !(view.group.level >= ANSWER);

function showPage(page, { keepScroll = false } = {}) {
  view.page = clamp(page, 0, pageCount() - 1);
  const indices = view.listed.slice(view.page * PAGE_SIZE, (view.page + 1) * PAGE_SIZE);
  refill(byId("list"), indices.length ? LAYOUTS[listing.layout](indices) : emptyList());
  if (!keepScroll) byId("list").scrollTop = 0;
  byId("pager").hidden = pageCount() === 1;
  Object.assign(byId("page"), { value: view.page + 1, max: pageCount() });
  byId("pages").textContent = `of ${formatCount(pageCount())}`;
  byId("previous-page").disabled = view.page === 0;
  byId("next-page").disabled = view.page === pageCount() - 1;
  showCount();
  showPicked();
  markOpenItem();
}

function emptyList() {
  if (!isFiltered()) return element("p", {}, `This page holds no ${about.noun} of this group.`);
  return element("p", {}, "Nothing matches. ", linkButton("Clear the search and filters", clearFilters));
}

function showCount() {
  const count = view.listed.length, elsewhere = view.passing.length - count;
  if (!isFiltered()) {
    const whole = count < view.group.size ? `${formatCount(count)} of ` : "";
    return refill(byId("count"), whole + plural(view.group.size, NOUN));
  }
  const more = linkButton(`${formatCount(elsewhere)} more elsewhere`, () => chooseGroup(allGroup));
  refill(byId("count"), `${formatCount(count)} found`, elsewhere > 0 && [" · ", more]);
}

const LAYOUTS = {
  texts: (indices) => element("div", { class: "texts", role: "list" }, indices.map(textItem)),
  images: (indices) => element("div", { class: "images", role: "list" }, indices.map(imageItem)),
  table: (indices) => element("table", {}, element("thead", {}, tableHead()), element("tbody", {}, indices.map(tableRow))),
};

function item(tag, index, ...children) {
  return element(tag, {
    class: "item", tabindex: -1, role: tag === "div" && "listitem", "data-key": `sample-${index}`, "data-index": index,
    onclick: (event) => event.target.closest(".tick") || openSample(index),
    onpointerenter: (event) => event.pointerType === "mouse" && pointAt(index),
    onpointerleave: () => pointAt(null),
  }, children);
}

function tick(index) {
  return element("label", { class: "tick" }, element("input", {
    type: "checkbox", tabindex: -1, disabled: !isMovable(index), "aria-label": `Select ${titleOf(index)}`,
    onchange: () => togglePicked(index),
  }));
}

const flags = (index) => [
  FLAG_FILTERS.outliers(index) ? badge("outlier", "warning") : null,
  movedSamples.has(index) && badge("moved"),
];

const confidenceOf = (index) => (hasContent(index) && !movedSamples.has(index) ? `${listing.confidence[index]}%` : "");

function textOf(index, length) {
  if (!textColumn.cells[index].trim()) return element("span", { class: "blank" }, "empty");
  return markedCell(textColumn, index, length);
}

function textItem(index) {
  const described = otherColumns.filter(({ cells }) => cells[index]).slice(0, MAX_TEXT_FACTS);
  return item("div", index, tick(index), element("div", {},
    element("p", { class: "excerpt", dir: "auto" }, textOf(index, EXCERPT_LENGTH)),
    element("p", { class: "facts" },
      showsCluster() && groupName(clusterOf(index)),
      element("bdi", {}, titleOf(index)),
      confidenceOf(index) && element("span", {}, `${confidenceOf(index)} confident`),
      described.map((column) => element("bdi", { title: column.name }, markedCell(column, index, CELL_LENGTH))),
      flags(index))));
}

function imageItem(index) {
  const cluster = clusterOf(index), title = `${titleOf(index)}\n${cluster.name} ${confidenceOf(index)}`;
  return item("div", index, picture(index), tick(index), element("span", { class: "flags" }, flags(index)),
    element("span", { class: "name", title },
      showsCluster() && element("i", { class: "dot", style: `background:${cluster.colour}` }),
      element("bdi", {}, titleOf(index))));
}

function tableHead() {
  const heading = (column, place) => {
    const direction = view.sortedBy?.column === column && (view.sortedBy.sign > 0 ? "ascending" : "descending");
    return element("th", { class: column.kind, scope: "col", "aria-sort": direction },
      linkButton(column.name, () => sortByColumn(column), { "data-key": `column-${place}`, title: column.name }));
  };
  const more = otherColumns.length - tableColumns.length;
  return element("tr", {}, element("th", { "aria-label": "Selected" }), heading(idColumn, "id"),
    showsCluster() && element("th", {}, "Cluster"), tableColumns.map(heading),
    more > 0 && element("th", {}, `Open a row for ${formatCount(more)} more`), element("th", { class: "number" }, "Confidence"));
}

function tableRow(index) {
  const cell = (column) => {
    const nodes = markedCell(column, index, CELL_LENGTH);
    return element("td", { class: column.kind }, column.kind === "text" ? element("p", { class: "excerpt", dir: "auto" }, nodes) : nodes);
  };
  return item("tr", index, element("td", {}, tick(index)), element("td", {}, markedCell(idColumn, index, CELL_LENGTH), flags(index)),
    showsCluster() && element("td", {}, groupName(clusterOf(index))), tableColumns.map(cell),
    otherColumns.length > tableColumns.length && element("td"), element("td", { class: "number" }, confidenceOf(index)));
}

function togglePicked(index) {
  if (!view.picked.delete(index) && isMovable(index)) view.picked.add(index);
  showPicked();
}

function pickAll(isPicked) {
  view.picked = new Set(isPicked ? view.listed.filter(isMovable) : []);
  showPicked();
}

function showPicked() {
  const count = view.picked.size, movable = view.listed.filter(isMovable).length;
  for (const shown of byId("list").querySelectorAll(".item")) {
    shown.querySelector("input").checked = view.picked.has(Number(shown.dataset.index));
  }
  Object.assign(byId("pick-all"), { checked: count > 0, indeterminate: count > 0 && count < movable, disabled: !movable });
  Object.assign(byId("move-picked"), { hidden: !count, textContent: `Move ${formatCount(count)}…` });
}

function markOpenItem() {
  for (const shown of byId("list").querySelectorAll("[aria-current]")) shown.removeAttribute("aria-current");
  itemOf(view.open)?.setAttribute("aria-current", "true");
  setTabStop(byId("list"), itemOf(view.open) ?? byId("list").querySelector(".item"));
}

/** Turns to the page that holds a sample, and returns its element if it is listed. */
function turnTo(index) {
  const place = view.listed.indexOf(index);
  if (place >= 0 && !itemOf(index)) showPage(Math.floor(place / PAGE_SIZE));
  return itemOf(index);
}

function listKeyPressed(event) {
  const shown = event.target.closest(".item");
  if (!shown) return;
  const index = Number(shown.dataset.index), place = view.listed.indexOf(index);
  const across = [...shown.parentNode.children].filter((other) => other.offsetTop === shown.parentNode.firstChild.offsetTop).length;
  const goBy = (step) => () => {
    const next = view.listed[clamp(place + step, 0, view.listed.length - 1)];
    turnTo(next).focus();
    if (view.open !== null) openSample(next);
    setTabStop(byId("list"), itemOf(next));
  };
  const move = () => askMove(view.picked.size ? [...view.picked] : [index]);
  runKey(event, {
    ArrowDown: goBy(across), ArrowUp: goBy(-across), Home: goBy(-Infinity), End: goBy(Infinity),
    ...(listing.layout === "images" && { ArrowRight: goBy(1), ArrowLeft: goBy(-1) }),
    Enter: () => openSample(index), " ": () => togglePicked(index), m: move, M: move,
  });
}
