// Builds and updates elements, without losing the keyboard's focus.
import { element } from "./shared.js";

const STALE_AFTER = 500; // milliseconds. A result that faded at once would flicker at each key.
const staleTimers = new Map();

export const byId = (id) => document.getElementById(id);

export const small = (text, tag = "span") => element(tag, "small", text);

export const onClick = (id, action) => byId(id).addEventListener("click", () => action());

// Buttons with the same `key` take each other's place, and so the focus passes from one to the next.
export function button(label, action, key = label) {
  const node = Object.assign(element("button", "", label), { type: "button" });
  node.dataset.key = key;
  node.addEventListener("click", () => action());
  return node;
}

// A button with the `disabled` attribute would drop the focus, so these are only marked, and ignore clicks.
export const setEnabled = (id, isEnabled) => byId(id).setAttribute("aria-disabled", !isEnabled);

document.addEventListener(
  "click",
  (event) => event.target.closest('[aria-disabled="true"]') && event.stopPropagation(),
  { capture: true },
);

// Marks a region whose result is out of date. If that lasts, the region fades.
export function setBusy(region, isBusy) {
  if (region.ariaBusy === String(isBusy)) return;
  region.ariaBusy = isBusy;
  region.classList.remove("stale");
  clearTimeout(staleTimers.get(region));
  if (isBusy) staleTimers.set(region, setTimeout(() => region.classList.add("stale"), STALE_AFTER));
}

// Shows a message in an element, or hides the element if there is none.
export function say(id, message = "") {
  if (byId(id).textContent !== message) byId(id).textContent = message;
  byId(id).hidden = !message;
}

// Calls `draw`. If that removes the focused element, the focus goes to its successor or else to the region.
export function keepingFocus(region, draw, successorOf = withSameKey) {
  const held = region.contains(document.activeElement) && document.activeElement;
  draw();
  if (held && (!held.isConnected || held === region)) focusOn(successorOf(held, region) ?? region);
}

export function withSameKey(old, region) {
  const keyOf = (node) => node.dataset.key ?? node.dataset.index ?? node.textContent;
  return [...region.querySelectorAll(old.tagName)].find((node) => node.tabIndex >= 0 && keyOf(node) === keyOf(old));
}

export function focusOn(node) {
  if (node.tabIndex < 0) node.tabIndex = -1; // without the attribute, it could not take the focus
  node.focus({ preventScroll: true });
}

// Resolves once the browser has drawn the next frame. A hidden tab draws none, and does not wait.
export function painted() {
  return new Promise((resolve) => {
    if (document.hidden) resolve();
    else requestAnimationFrame(() => setTimeout(resolve));
  });
}
