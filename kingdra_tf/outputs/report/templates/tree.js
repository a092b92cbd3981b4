// The tree of groups, from the coarsest level to the finest.

const MAX_UNSEARCHED_CLUSTERS = 15;
const GOOD_QUALITY = 0.7, FAIR_QUALITY = 0.4;
const expandedByKey = new Map();
let treeRows = new Map(); // group -> its element, in the order shown

const GROUP_ORDERS = {
  largest: (a, b) => b.size - a.size,
  smallest: (a, b) => a.size - b.size,
  best: (a, b) => b.quality - a.quality,
  worst: (a, b) => a.quality - b.quality,
  name: (a, b) => compareText(a.name, b.name),
  number: (a, b) => a.number - b.number,
};

const isExpanded = (group) => expandedByKey.get(group.key) ?? (view.level === null && group.level < ANSWER);
const divides = (group) => group.children.length > 1 || group.children.some(divides);
const canExpand = (group) => group.level < ANSWER || divides(group);

function showLevels() {
  const choice = (level, label, title) =>
    button(label, () => chooseLevel(level), { title, "data-key": `level-${level}`, "aria-pressed": `${view.level === level}` });
  byId("levels").hidden = groupsAt.length === 1;
  refill(byId("levels"), choice(null, "All", "Every level, as a tree"), groupsAt.map((groups, level) => {
    if (level === ANSWER) return choice(level, plural(groups.size, "cluster"), "The clusters themselves");
    const kind = level < ANSWER ? "broad" : "fine";
    return choice(level, `${formatCount(groups.size)} ${kind}`, `Level ${level + 1}: ${plural(groups.size, `${kind} group`)}`);
  }));
}

function chooseLevel(level) {
  view.level = level;
  expandedByKey.clear();
  showTree();
  placeMapLabels();
  drawMapSoon();
}

function showTree() {
  const order = GROUP_ORDERS[byId("tree-order").value], query = byId("tree-search").value.trim();
  const matches = groupMatcher(query), leadsToMatch = (group) => matches(group) || group.children.some(leadsToMatch);
  treeRows = new Map([[allGroup, treeRow(allGroup, 0)]]);
  const add = (groups, depth) => {
    for (const group of (query ? groups.filter(leadsToMatch) : groups).toSorted(order)) {
      const expanded = canExpand(group) ? isExpanded(group) || !matches(group) : undefined;
      treeRows.set(group, treeRow(group, depth, expanded));
      if (expanded) add(group.children, depth + 1);
    }
  };
  add([...groupsAt[view.level ?? 0].values()], 0);
  if (noContentGroup.size) treeRows.set(noContentGroup, treeRow(noContentGroup, 0));
  byId("tree-search").hidden = about.levels.at(-1).length <= MAX_UNSEARCHED_CLUSTERS;
  refill(byId("tree"), [...treeRows.values()]);
  showLevels();
  showTreeSizes();
  markChosenGroup();
}

function treeRow(group, depth, expanded) {
  const toggle = (event) => {
    if (expanded === undefined) return;
    event.stopPropagation();
    expand(group, !expanded);
  };
  return element("div", {
    class: `node ${group.level < ANSWER ? "broad" : ""} ${group.level === (view.level ?? ANSWER) ? "" : "unmapped"}`,
    style: `--depth:${depth}`, role: "treeitem", tabindex: -1,
    "data-key": group.key, "aria-level": depth + 1, "aria-expanded": expanded?.toString(),
    onclick: () => { chooseGroup(group); bringIntoView("samples"); },
  },
    element("span", { class: "twisty", onclick: toggle, "aria-hidden": "true" }),
    groupName(group, groupBadges(group)), element("span", { class: "size" }), qualityMeter(group), makeUp(group));
}

function groupBadges(group) {
  if (!isCluster(group)) return [];
  return [
    group.status === "new" && badge("new"),
    group.absorbed.length > 0 && badge("merged"),
    edits.splits.has(group.number) && badge(`split in ${edits.splits.get(group.number)}`),
  ];
}

function qualityMeter({ quality, absorbed }) {
  if (quality === undefined || absorbed.length) return element("span");
  const tone = quality >= GOOD_QUALITY ? "good" : quality >= FAIR_QUALITY ? "fair" : "poor";
  const style = `--share:${percent(quality)};--tone:var(--${tone})`;
  return element("span", { class: "quality", style, title: "Quality" }, percent(quality));
}

function makeUp({ examples, traits }) {
  if (examples?.length) return element("span", { class: "make-up", "aria-hidden": "true" }, examples.map(picture));
  const words = traits?.join(" · ");
  return words ? element("span", { class: "make-up", title: words }, words) : null;
}

/** Each group's size; under a search or filter, how many of its samples pass. */
function showTreeSizes() {
  const counts = new Map([[allGroup, view.passing.length]]), filtered = isFiltered();
  for (const groups of filtered ? groupOfSample : []) {
    for (const index of view.passing) counts.set(groups[index], (counts.get(groups[index]) ?? 0) + 1);
  }
  counts.set(noContentGroup, view.passing.filter((index) => !hasContent(index)).length);
  for (const [group, row] of treeRows) {
    const count = filtered ? (counts.get(group) ?? 0) : group.size;
    row.querySelector(".size").textContent = (filtered ? `${formatCount(count)} of ` : "") + formatCount(group.size);
    row.classList.toggle("vacant", count === 0);
  }
}

function markChosenGroup() {
  for (const [group, row] of treeRows) row.setAttribute("aria-selected", group === view.group);
  setTabStop(byId("tree"), treeRows.get(view.group) ?? treeRows.get(allGroup));
}

function expand(group, expanded) {
  expandedByKey.set(group.key, expanded);
  showTree();
}

function revealInTree(group) {
  if (!treeRows.has(group)) {
    for (let above = group.above; above; above = above.above) expandedByKey.set(above.key, true);
    showTree();
  }
  markChosenGroup();
  if (!isNarrow()) treeRows.get(group)?.scrollIntoView({ block: "nearest" });
}

function treeKeyPressed(event) {
  const group = groupWithKey(event.target.dataset.key), groups = [...treeRows.keys()], place = groups.indexOf(group);
  const expanded = event.target.getAttribute("aria-expanded");
  const goTo = (other) => {
    if (!treeRows.has(other)) return;
    chooseGroup(other);
    treeRows.get(other).focus();
  };
  runKey(event, {
    ArrowDown: () => goTo(groups[place + 1]),
    ArrowUp: () => goTo(groups[place - 1]),
    Home: () => goTo(groups[0]),
    End: () => goTo(groups.at(-1)),
    ArrowRight: () => (expanded === "false" ? expand(group, true) : expanded && goTo(groups[place + 1])),
    ArrowLeft: () => (expanded === "true" ? expand(group, false) : goTo(group.above)),
    Enter: () => { goTo(group); byId("list").querySelector(".item")?.focus(); },
    " ": () => goTo(group),
  });
}
