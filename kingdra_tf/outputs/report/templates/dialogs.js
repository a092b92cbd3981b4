// The questions that each edit asks.

const MAX_CHOICES = 200; // Typing narrows a longer list.
const MAX_PARTS = 20;

/** Shows a form. `onSubmit` runs once it has closed and the focus is back where it was. */
function ask(title, fields, verb, onSubmit) {
  const dialog = byId("question"), submit = element("button", { class: "primary" }, verb);
  const onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    onSubmit();
  };
  dialog.replaceChildren(element("form", { onsubmit }, element("h2", { id: "question-title" }, title), fields,
    element("div", { class: "buttons" }, button("Cancel", () => dialog.close()), submit)));
  dialog.showModal();
  return submit;
}

function askName(cluster) {
  const field = element("input", { value: cluster.name, maxlength: 200, dir: "auto", "aria-label": "Name", placeholder: cluster.firstName });
  ask(`Rename cluster ${cluster.number}`, field, "Rename", () => {
    const name = field.value.trim() || cluster.firstName;
    if (name === cluster.name) return;
    act({ type: "rename", cluster: cluster.number, name: name === cluster.firstName ? "" : name }, `Renamed ${quoted(cluster)} to “${name}”`);
  });
  field.select();
}

function askSplit(cluster) {
  const max = Math.min(MAX_PARTS, cluster.size), value = edits.splits.get(cluster.number) ?? clamp(cluster.children.length, 2, max);
  const field = element("input", { type: "number", min: 2, max, value, required: true });
  const note = aside("The model finds the parts when the edits are applied. The largest keeps this cluster's number.");
  ask(`Split ${quoted(cluster)}`, [element("label", {}, "Number of parts ", field), note], "Split", () =>
    act({ type: "split", cluster: cluster.number, parts: field.valueAsNumber }, `${quoted(cluster)} will be split in ${field.valueAsNumber}`));
  field.select();
}

function askMerge(cluster) {
  const note = aside("They take this cluster's number and name. A split of any of them is called off.");
  askClusters(`Merge into ${quoted(cluster)}`, note, "Merge", { from: cluster, several: true }, (others) =>
    act({ type: "merge", cluster: cluster.number, others: others.map(({ number }) => number) },
      `Merged ${others.length > 1 ? plural(others.length, "cluster") : quoted(others[0])} into ${quoted(cluster)}`));
}

function askMove(indices) {
  const moved = indices.filter(isMovable), keys = moved.map(editKey), what = describeSamples(moved);
  if (!moved.length) return;
  const from = moved.every((index) => clusterOf(index) === clusterOf(moved[0])) ? clusterOf(moved[0]) : undefined;
  askClusters(`Move ${what} to`, null, "Move", { from }, ([target]) => {
    const hadFocus = document.activeElement, place = view.listed.indexOf(indices[0]);
    view.picked.clear();
    act({ type: "move", keys, cluster: target.number }, `Moved ${what} to ${quoted(target)}`);
    // The focus was on a sample that has left the list, or on a button that is now hidden.
    if (document.activeElement === document.body || hadFocus.hidden) {
      itemOf(view.listed[clamp(place, 0, view.listed.length - 1)])?.focus({ preventScroll: true });
    }
  });
}

/** Asks for one cluster, or `several`, other than `from`. The likeliest are offered first. */
function askClusters(title, note, verb, { from, several = false }, onChosen) {
  const nearest = from && nearestCluster(from), chosen = new Set();
  const likelihood = (cluster) => (cluster === nearest ? 2 : from?.above && cluster.above === from.above ? 1 : 0);
  const offered = [...groupsAt[ANSWER].values()].filter((cluster) => cluster !== from)
    .sort((a, b) => likelihood(b) - likelihood(a) || b.size - a.size);
  const choices = element("div", { class: "choices" });
  const choice = (cluster) => element("label", {},
    element("input", {
      type: several ? "checkbox" : "radio", name: "cluster", value: cluster.number, checked: chosen.has(cluster),
      onchange: (event) => {
        if (!several) chosen.clear();
        if (event.target.checked) chosen.add(cluster);
        else chosen.delete(cluster);
        submit.disabled = !chosen.size;
      },
    }),
    groupName(cluster), cluster === nearest && badge("most alike"), element("small", {}, formatCount(cluster.size)));
  const narrow = () => {
    const matches = groupMatcher(filter.value), fitting = offered.filter((cluster) => chosen.has(cluster) || matches(cluster));
    const more = fitting.length - MAX_CHOICES;
    refill(choices, fitting.slice(0, MAX_CHOICES).map(choice), more > 0 && aside(`Type to find the other ${formatCount(more)}.`));
  };
  const filter = element("input", {
    type: "search", placeholder: "Find a cluster", "aria-label": "Find a cluster", oninput: narrow,
    hidden: offered.length <= MAX_UNSEARCHED_CLUSTERS,
  });
  narrow();
  const submit = ask(title, [filter, choices, note], verb, () => onChosen([...chosen]));
  submit.disabled = true;
}
