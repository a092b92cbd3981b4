// The groups of every level as the edits leave them, and the group of each sample at each level.

const GOLDEN_ANGLE = 137.5; // Hues this far apart stay unlike for longest.
const EXAMPLES = 6;
const allGroup = { key: "all", name: `All ${about.noun}`, size: about.total, children: [] };
const noContentGroup = { key: "none", name: "No content", size: about.noContent, children: [], colour: "#8a93a3" };
const byTypical = everyIndex.toSorted((a, b) => listing.offCentre[a] - listing.offCentre[b]);

let groupsAt; // For each level, number -> group.
let groupOfSample; // For each level, index -> group; none for a sample moved out of its finer group.
let movedSamples;

const clusterNumbered = (number) => groupsAt[ANSWER].get(edits.survivor(number));
const clusterOf = (index) => groupOfSample[ANSWER][index] ?? noContentGroup;
const isCluster = (group) => group.level === ANSWER;
const isUnnamed = (group) => group.name === `Cluster ${group.number}`;

function groupWithKey(key) {
  const [level, number] = key.split("-").map(Number);
  if (key === noContentGroup.key) return noContentGroup;
  return (level === ANSWER ? clusterNumbered(number) : groupsAt[level]?.get(number)) ?? allGroup;
}

function contains(group, index) {
  if (group === allGroup) return true;
  return group === noContentGroup ? !hasContent(index) : groupOfSample[group.level][index] === group;
}

function buildGroups() {
  groupsAt = about.levels.map((groups, level) => new Map(groups.map((g) => [g.number, newGroup(g, level)])));
  applyClusterEdits();
  for (const [level, groups] of groupsAt.entries()) {
    for (const group of groups.values()) {
      group.above = level - 1 === ANSWER ? clusterNumbered(group.parent) : groupsAt[level - 1]?.get(group.parent);
      group.above?.children.push(group);
    }
  }
  placeSamples();
  for (let level = ANSWER - 1; level >= 0; level--) {
    for (const group of groupsAt[level].values()) {
      group.size = group.children.reduce((sum, child) => sum + child.size, 0);
      if (group.children.length) continue;
      groupsAt[level].delete(group.number);
      group.above?.children.splice(group.above.children.indexOf(group), 1);
    }
  }
}

function newGroup(written, level) {
  const { number } = written;
  const colour = `hsl(${(215 + GOLDEN_ANGLE * number) % 360} 62% ${[48, 58, 42][number % 3]}%)`;
  const key = `${level}-${number}`;
  return { ...written, firstName: written.name, level, key, colour, children: [], examples: [], absorbed: [] };
}

function applyClusterEdits() {
  const clusters = groupsAt[ANSWER];
  for (const [number, name] of edits.names) clusters.get(number).name = name;
  for (const [gone, kept] of edits.mergedInto) {
    clusters.get(kept).size += clusters.get(gone).size;
    clusters.get(kept).absorbed.push(clusters.get(gone));
    clusters.delete(gone);
  }
}

function placeSamples() {
  groupOfSample = listing.levels.map((numbers, level) =>
    numbers.map((number) => (level === ANSWER ? clusterNumbered(number) : groupsAt[level].get(number))),
  );
  movedSamples = new Set();
  for (const [key, number] of edits.moves) {
    const target = clusterNumbered(number), index = indexOf(key);
    for (const groups of groupOfSample.slice(ANSWER)) {
      if (groups[index]) groups[index].size--;
      groups[index] = undefined;
    }
    groupOfSample[ANSWER][index] = target;
    target.size++;
    movedSamples.add(index);
  }
  for (let level = ANSWER - 1; level >= 0; level--) {
    groupOfSample[level] = groupOfSample[level + 1].map((group) => group?.above);
  }
  if (listing.layout !== "images") return;
  for (const index of exampleOrder()) {
    for (const groups of groupOfSample) {
      if (groups[index]?.examples.length < EXAMPLES) groups[index].examples.push(index);
    }
  }
}

/** The finest groups take turns by their size, so that a mixed cluster's pictures show its mix. */
function exampleOrder() {
  const members = new Map(), turn = [];
  const pictured = byTypical.filter((index) => listing.thumbnails[index]);
  for (const index of pictured) addTo(members, listing.levels.at(-1)[index], index);
  for (const indices of members.values()) {
    for (const [rank, index] of indices.entries()) turn[index] = (rank + 0.5) / indices.length;
  }
  return pictured.sort((a, b) => turn[a] - turn[b]);
}

/** A group's colour, number and name. */
function groupName(group, ...extras) {
  return element("span", { class: "name", title: group.name },
    group.colour && element("i", { class: "dot", style: `background:${group.colour}` }),
    isCluster(group) && !isUnnamed(group) && element("small", {}, group.number),
    element("bdi", {}, group.name), extras);
}

const quoted = (group) => `“${group.name}”`;

/** Whether a group's number, name or traits hold what the user typed. */
function groupMatcher(query) {
  const patterns = query.split(/\s+/).filter(Boolean).map(patternFor);
  return (group) => {
    const words = [group.number, group.name, ...group.traits].join(" ");
    return patterns.every((pattern) => pattern.test(words));
  };
}
