// What the run wrote into the page. A sample is known by `index`, its place in the listing's lists.

function takeJson(id) {
  const holder = byId(id);
  holder.remove();
  return JSON.parse(holder.textContent);
}

const about = takeJson("about");
const listing = takeJson("listing");
const NO_CONTENT = -1;
const ANSWER = about.answerLevel;
const NOUN = about.noun.slice(0, -1);
const everyIndex = listing.row.map((_, index) => index);
const firstCluster = listing.levels[ANSWER];
const hasContent = (index) => firstCluster[index] !== NO_CONTENT;

const idColumn = { name: listing.id ? "id" : "row", kind: "id", cells: listing.id ?? listing.row.map(String) };
const labelColumns = listing.label ? [{ name: "true label", kind: "category", cells: listing.label }] : [];
const textColumn = listing.layout === "texts" ? listing.columns[0] : null;
const otherColumns = [...listing.columns.slice(textColumn ? 1 : 0), ...labelColumns];
const titleOf = (index) => listing.id?.[index] || `row ${listing.row[index]}`;

/** How an edits file names a sample: by id for the command, by row number in Python. */
const editKey = (index) => (about.command ? idColumn.cells[index] : String(listing.row[index]));
const hasUnclearKey = (index) => Boolean(about.command && listing.sharesId?.[index]);
const isMovable = (index) => hasContent(index) && !hasUnclearKey(index);
let indexByKey;

function indexOf(key) {
  indexByKey ??= new Map(everyIndex.map((index) => [editKey(index), index]));
  return indexByKey.get(key);
}

const describeSamples = (indices) => (indices.length === 1 ? titleOf(indices[0]) : plural(indices.length, NOUN));

function addTo(lists, key, value) {
  if (lists.has(key)) lists.get(key).push(value);
  else lists.set(key, [value]);
}

const fileOf = (index) => listing.file && listing.folder + listing.file[index];

/** The thumbnail, or else the file itself. */
function picture(index) {
  const jpeg = listing.thumbnails[index];
  const src = jpeg ? `data:image/jpeg;base64,${jpeg}` : hasContent(index) && fileOf(index);
  if (!src) return element("span", { class: "blank" }, hasContent(index) ? "left out" : "no picture");
  return element("img", { loading: jpeg ? null : "lazy", src, alt: titleOf(index) });
}
