// One sample in full.

const OPENED_LENGTH = 50_000; // Laying out a whole book takes seconds, so that waits to be asked for.

function openSample(index) {
  view.open = index;
  const shown = turnTo(index);
  if (!isNarrow()) shown?.scrollIntoView({ block: "nearest" });
  markOpenItem();
  showSample();
  keepOnMap(index);
}

function closeSample() {
  if (byId("sample").contains(document.activeElement)) itemOf(view.open)?.focus({ preventScroll: true });
  view.open = null;
  markOpenItem();
  showSample();
}

function showSample() {
  const index = view.open;
  byId("sample").hidden = index === null;
  byId("hint").hidden = index !== null && !isNarrow();
  placeRing(byId("marker"), index);
  if (index === null) return byId("sample").replaceChildren();
  const place = view.listed.indexOf(index);
  const neighbour = (symbol, label, other) =>
    button(symbol, () => openSample(other), { "aria-label": `${label} sample`, "data-key": label, disabled: other === undefined });
  refill(byId("sample"),
    element("div", { class: "bar" }, element("h2", {}, element("bdi", {}, titleOf(index))),
      neighbour("‹", "Previous", view.listed[place - 1]), neighbour("›", "Next", view.listed[place + 1]),
      button("×", closeSample, { "aria-label": "Close the sample" })),
    element("div", { class: "body" }, sampleButtons(index), wholeContent(index), sampleFacts(index)));
}

function sampleButtons(index) {
  if (!hasContent(index)) return null;
  return element("div", { class: "buttons" },
    button("Move…", () => askMove([index]), { "data-key": "move", disabled: !isMovable(index) || groupsAt[ANSWER].size < 2 }),
    button("Find on map", () => { zoomTo(index); bringIntoView("atlas"); }, { "data-key": "find" }),
    button("List nearby", () => listNearby(index), { "data-key": "nearby" }),
    hasUnclearKey(index) && aside("Another sample has the same id, so an edits file cannot name this one to move it."));
}

function listNearby(index) {
  const { x, y } = listing;
  chooseGroup(allGroup);
  sortSamples("near", (other) => Math.hypot(x[other] - x[index], y[other] - y[index]));
  bringIntoView("samples");
}

function wholeContent(index) {
  if (listing.layout === "images") return wholePicture(index);
  if (!textColumn) return null;
  return [
    element("p", { class: "whole", dir: "auto" }, wholeCell(textColumn, index)),
    textColumn.cells[index].endsWith(about.cutMark) && aside("The rest is left out of this page."),
  ];
}

function wholeCell(column, index) {
  const { length } = column.cells[index];
  const showAll = ({ target }) => refill(target.parentNode, markedCell(column, index));
  const more = length > OPENED_LENGTH && button(`Show all ${formatCount(length)} characters`, showAll);
  return [markedCell(column, index, OPENED_LENGTH), more];
}

/** The thumbnail at once; then the file itself, if the browser can find and read it. */
function wholePicture(index) {
  const shown = picture(index);
  if (fileOf(index) && listing.thumbnails[index]) {
    const own = element("img", { src: fileOf(index), alt: shown.alt, onload: () => shown.replaceWith(own) });
  }
  return hasContent(index) ? linkButton(shown, enlarge, { title: "Enlarge", "data-key": "enlarge" }) : shown;
}

function enlarge({ currentTarget }) {
  const dialog = byId("enlarged");
  dialog.replaceChildren(button(currentTarget.firstChild.cloneNode(true), () => dialog.close(), { class: "link", title: "Close" }));
  dialog.showModal();
}

function sampleFacts(index) {
  const cluster = clusterOf(index), finest = groupOfSample.at(-1)[index];
  const link = (group, key) => linkButton(isCluster(group) ? groupName(group) : group.name, () => {
    chooseGroup(group);
    openSample(index);
    bringIntoView("samples");
  }, { "data-key": key });
  const facts = [
    ["Cluster", link(cluster, "cluster")],
    finest && finest !== cluster && ["Finest group", link(finest, "finest")],
    movedSamples.has(index) && ["Moved from", clusterNumbered(firstCluster[index]).name],
    confidenceOf(index) && ["Confidence", confidenceOf(index)],
    FLAG_FILTERS.outliers(index) && ["Outlier", "It fits no cluster well"],
    ...otherColumns.map((column) => [column.name, index < column.cells.length ? wholeCell(column, index) : "(left out)"]),
    fileOf(index) && ["File", element("a", { href: fileOf(index), target: "_blank", rel: "noopener" }, "Open the file")],
  ];
  return element("dl", {}, facts.filter(Boolean).map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}
