// The user's actions, for undo and redo. The browser keeps them, apart for each report, if it may.

const STORAGE_KEY = `kingdra-edits-${document.documentElement.dataset.identity}`;
const actionLog = { done: [], undone: [], isStored: true, isSaved: true };
let edits;

const firstSize = (cluster) => about.levels[ANSWER].find(({ number }) => number === cluster).size;
const replay = (actions) => new Edits(actions, (key) => firstCluster[indexOf(key)], firstSize);

function loadActions() {
  try {
    const { done, undone } = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? { done: [], undone: [] };
    replay([...done, ...undone]); // Throws if what was stored is damaged.
    Object.assign(actionLog, { done, undone });
  } catch {
    actionLog.isStored = false;
  }
  edits = replay(actionLog.done);
}

function actionsChanged(message) {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ done: actionLog.done, undone: actionLog.undone }));
    actionLog.isStored = true;
  } catch {
    actionLog.isStored = false;
  }
  actionLog.isSaved = false;
  edits = replay(actionLog.done);
  showEdits();
  announce(message);
}

/** Carries out an action of `Edits`. `label` tells the user what it did. */
function act(action, label) {
  actionLog.done.push({ ...action, label });
  actionLog.undone = [];
  actionsChanged(label);
}

function undo() {
  if (!actionLog.done.length) return;
  actionLog.undone.push(actionLog.done.pop());
  actionsChanged(`Undone: ${actionLog.undone.at(-1).label}`);
}

function redo() {
  if (!actionLog.undone.length) return;
  actionLog.done.push(actionLog.undone.pop());
  actionsChanged(actionLog.done.at(-1).label);
}

// The same report may be open in another tab.
addEventListener("storage", (event) => {
  if (event.key !== STORAGE_KEY) return;
  loadActions();
  showEdits();
});

addEventListener("beforeunload", (event) => {
  if (!actionLog.isStored && !actionLog.isSaved && edits.count) event.preventDefault();
});
