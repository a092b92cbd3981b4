// Building the page. Users' words go in as text nodes and attribute values only, never as markup.

const byId = (id) => document.getElementById(id);

/** An element. A property named on... is a handler; children and values that are absent are skipped. */
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) made[key] = value;
    else if (isPresent(value)) made.setAttribute(key, value === true ? "" : value);
  }
  made.append(...children.flat(Infinity).filter(isPresent));
  return made;
}

const isPresent = (value) => value !== undefined && value !== null && value !== false;
const button = (label, onclick, properties) => element("button", { type: "button", onclick, ...properties }, label);
const linkButton = (label, onclick, properties) => button(label, onclick, { class: "link", ...properties });
const aside = (text) => element("p", { class: "aside" }, text);
const badge = (label, kind = "") => element("span", { class: `badge ${kind}` }, label);

/** Replaces what is in `container`. The focus goes back to the element with the same data-key. */
function refill(container, ...children) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...children.flat().filter(isPresent));
  if (key) container.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

/** Makes `target` the one stop that the Tab key has in `container`. */
function setTabStop(container, target) {
  for (const other of container.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
  if (target) target.tabIndex = 0;
}

const NUMBERS = new Intl.NumberFormat("en");
const formatCount = (count) => NUMBERS.format(count);
const percent = (share) => `${Math.round(100 * share)}%`;
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const isNarrow = () => matchMedia("(max-width: 999px)").matches;

const TOAST_MS = 3500;
let toastTimer;

function announce(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

/** Runs the action for the key, if there is one, in place of the browser's own. */
function runKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}
