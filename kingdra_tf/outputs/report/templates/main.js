// Connects the controls, and shows the page.

byId("search").oninput = byId("confidence").onchange = byId("only").onchange = () => {
  searchChanged();
  bringIntoView("samples");
};
byId("search").onkeydown = (event) => runKey(event, { Enter: () => byId("list").querySelector(".item")?.focus() });
for (const shortcut of document.querySelectorAll("[data-filter]")) {
  shortcut.onclick = () => {
    view.group = allGroup;
    clearFilters();
    byId(shortcut.dataset.filter).value = shortcut.dataset.value;
    searchChanged();
    markChosenGroup();
    bringIntoView("samples");
  };
}

byId("tree-order").onchange = byId("tree-search").oninput = showTree;
byId("tree").onkeydown = treeKeyPressed;

function turnPage(page) {
  showPage(page);
  bringIntoView("samples");
}

byId("order").onchange = ({ target }) => sortSamples(target.value, SAMPLE_ORDERS[target.value]);
byId("list").onkeydown = listKeyPressed;
byId("previous-page").onclick = () => turnPage(view.page - 1);
byId("next-page").onclick = () => turnPage(view.page + 1);
byId("page").onchange = ({ target }) => turnPage(Math.round(target.valueAsNumber || 1) - 1);
byId("pick-all").onchange = ({ target }) => pickAll(target.checked);
byId("move-picked").onclick = () => askMove([...view.picked]);

byId("zoom-in").onclick = () => zoomBy(ZOOM_STEP);
byId("zoom-out").onclick = () => zoomBy(1 / ZOOM_STEP);
byId("zoom-reset").onclick = () => zoomBy(0);

for (const jump of document.querySelectorAll("[data-jump]")) jump.onclick = () => bringIntoView(jump.dataset.jump);
for (const widen of document.querySelectorAll("[data-widen]")) {
  widen.onclick = () => {
    const layout = byId("workbench").className === widen.dataset.widen ? "" : widen.dataset.widen;
    byId("workbench").className = layout;
    for (const each of document.querySelectorAll("[data-widen]")) each.setAttribute("aria-pressed", each.dataset.widen === layout);
  };
}

byId("undo").onclick = undo;
byId("redo").onclick = redo;
byId("review").onclick = () => { showSaving(); byId("saving").showModal(); };
byId("save").onclick = saveEdits;
byId("copy").onclick = copyCommand;
byId("discard").onclick = () => act({ type: "discard" }, "Discarded all edits");

addEventListener("keydown", (event) => {
  if (byId("question").open || byId("enlarged").open || event.target.matches("input:not([type=checkbox])")) return;
  const step = (event.ctrlKey || event.metaKey) && { z: event.shiftKey ? redo : undo, y: redo }[event.key.toLowerCase()];
  if (step) {
    event.preventDefault();
    step();
  } else if (!byId("saving").open) {
    runKey(event, {
      "/": () => { byId("search").focus(); byId("search").select(); },
      F2: () => isCluster(view.group) && askName(view.group),
      Escape: closeSample,
    });
  }
});

document.body.classList.toggle("tiny-pictures", Boolean(listing.areTiny));
loadActions();
showEdits();
