// Looking over the edits, and saving them as a file.

function showSaving() {
  const { count } = edits;
  for (const [id, verb, actions] of [["undo", "Undo", actionLog.done], ["redo", "Redo", actionLog.undone]]) {
    Object.assign(byId(id), { disabled: !actions.length, title: actions.length ? `${verb}: ${actions.at(-1).label}` : "" });
  }
  byId("review").textContent = count ? `Save ${plural(count, "edit")}…` : "Save edits…";
  byId("save").disabled = byId("discard").disabled = !count;
  byId("storage").textContent = actionLog.isStored
    ? "This browser remembers them. The model changes only once you apply them."
    : "This browser cannot remember them, so save them before you close the page.";
  const lines = editLines().map(([text, action], place) => element("li", {}, element("span", {}, text),
    button("Remove", () => act(action, `Removed: ${text}`), { "data-key": `remove-${place}` })));
  refill(byId("edit-list"), count ? lines : element("li", {}, "None yet. Rename, merge or split a cluster, or move a sample."));
}

/** Each edit in words, with the action that takes it back. */
function editLines() {
  const named = (number) => {
    const cluster = clusterNumbered(number);
    return `cluster ${number}${isUnnamed(cluster) ? "" : ` (${cluster.name})`}`;
  };
  const movesTo = new Map();
  for (const [key, cluster] of edits.moves) addTo(movesTo, cluster, key);
  return [
    ...[...edits.names].map(([cluster, name]) => [`Rename cluster ${cluster} to “${name}”`, { type: "rename", cluster, name: "" }]),
    ...edits.merges.map(([cluster, ...others]) => [`Merge ${others.join(", ")} into ${named(cluster)}`, { type: "unmerge", cluster }]),
    ...[...edits.splits].map(([cluster, parts]) => [`Split ${named(cluster)} in ${parts}`, { type: "split", cluster, parts: 1 }]),
    ...[...movesTo].map(([cluster, keys]) =>
      [`Move ${describeSamples(keys.map(indexOf))} to ${named(cluster)}`, { type: "move", keys, cluster: null }]),
  ];
}

function saveEdits() {
  const file = new Blob([`${JSON.stringify(edits, null, 2)}\n`], { type: "application/json" });
  element("a", { href: URL.createObjectURL(file), download: "edits.json" }).click();
  actionLog.isSaved = true;
  byId("storage").textContent = "Look for edits.json among your downloads. A second copy may get a number in its name.";
}

async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("storage").textContent = "The command is copied.";
  } catch {
    byId("storage").textContent = "The command is selected, ready for you to copy.";
  }
}
