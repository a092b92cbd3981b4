// The chosen group: its facts, and the edits that can be made to it.

const LISTED_LABELS = 3;

function showCard() {
  const { group } = view;
  const heading = element("div", { class: "heading" }, element("h2", {}, groupName(group)), editButtons(group));
  const traits = group.traits?.length > 0 && group.traits.map((trait) => element("bdi", {}, trait));
  refill(byId("card"), heading,
    element("p", { class: "facts" }, facts(group).filter(Boolean).map((fact) => element("span", {}, fact))),
    traits && element("p", { class: "traits" }, traits),
    remarks(group).filter(Boolean).map(aside));
}

function editButtons(group) {
  if (!isCluster(group)) return null;
  return element("div", { class: "buttons" },
    button("Rename", () => askName(group), { "data-key": "rename" }),
    button("Merge", () => askMerge(group), { "data-key": "merge", disabled: groupsAt[ANSWER].size < 2 }),
    button("Split", () => askSplit(group), { "data-key": "split", disabled: group.size < 2 || group.absorbed.length > 0 }));
}

const groupLink = (group, key) => linkButton(element("bdi", {}, group.name), () => chooseGroup(group), { "data-key": key });

function nearestCluster(group) {
  const nearest = isCluster(group) && clusterNumbered(group.nearest);
  return nearest === group ? undefined : nearest;
}

function facts(group) {
  if (group === allGroup) return ["Choose a cluster to rename, merge or split it. Select samples to move them."];
  const share = (100 * group.size) / about.total, nearest = nearestCluster(group);
  return [
    `${plural(group.size, NOUN)} (${share > 0 && share < 0.1 ? "under 0.1" : share.toFixed(1)}%)`,
    group.status && (group.status === "new" ? "New in this run" : `${formatCount(group.before)} in the earlier run`),
    group.absorbed?.length === 0 && `Quality ${percent(group.quality)}`,
    group.above && ["Part of ", groupLink(group.above, "above")],
    nearest && ["Most often confused with ", groupLink(nearest, "nearest")],
    listing.label && commonLabels(group),
  ];
}

function commonLabels(group) {
  const byLabel = new Map(), labelled = everyIndex.filter((index) => listing.label[index] && contains(group, index));
  for (const index of labelled) addTo(byLabel, listing.label[index], index);
  const common = [...byLabel].sort((a, b) => b[1].length - a[1].length).slice(0, LISTED_LABELS);
  const shares = common.map(([label, own]) => `${label} (${percent(own.length / labelled.length)})`);
  return shares.length > 0 && `True labels: ${shares.join(", ")}`;
}

function remarks(group) {
  if (group === allGroup) return [];
  if (group === noContentGroup) return ["These are blank or could not be read, so they are in no cluster."];
  if (group.level < ANSWER) return ["A broad group of clusters. To edit one, choose it in the tree."];
  if (group.level > ANSWER) return ["A finer part of a cluster. To set it apart, split that cluster."];
  const parts = edits.splits.get(group.number), { absorbed } = group;
  return [
    absorbed.length > 0 && `Merged with ${absorbed.map(quoted).join(", ")}. It can be split once the edits are applied.`,
    parts && `It will be split in ${parts} when the edits are applied.`,
  ];
}
