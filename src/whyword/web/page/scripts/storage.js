// Keeps the page's state in the browser, apart for each model, and clears it.
// The tab's own storage serves a reload, even if other tabs are open. The shared one serves a new tab.
import { byId, onClick, say } from "./dom.js";
import { identity } from "./settings.js";

const PREFIX = "whyword-1 "; // the number is that of the stored format
const WRITE_AFTER = 500; // milliseconds without a change
const CANNOT_KEEP = "This browser's storage is full or turned off, so a reload would lose your work. Clear may help.";
let pendingWrite;
let isCleared = false;

// A browser that blocks storage throws as soon as it is named.
function orNothing(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

const readFromBrowser = (name) => orNothing(() => JSON.parse(localStorage.getItem(PREFIX + name)));

export const readFromTab = (name) => orNothing(() => JSON.parse(sessionStorage.getItem(PREFIX + name)));

export function writeToTab(name, value) {
  orNothing(() => sessionStorage.setItem(PREFIX + name, JSON.stringify(value)));
}

// The state of this model's page. Each module reads its own part as the page opens, and changes it by `store`.
export const stored = readFromTab(identity) ?? readFromBrowser(identity) ?? {};

export function store(parts) {
  Object.assign(stored, parts);
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(write, WRITE_AFTER);
}

function write() {
  if (isCleared || !pendingWrite) return;
  pendingWrite = undefined;
  try {
    const content = JSON.stringify(stored);
    for (const storage of [sessionStorage, localStorage]) storage.setItem(PREFIX + identity, content);
    say("storage-problem");
  } catch {
    say("storage-problem", CANNOT_KEEP);
  }
}

// Removes the keys that start with `start`, and loads the page anew if its own was among them.
function clear(start) {
  orNothing(() => {
    for (const storage of [sessionStorage, localStorage]) {
      for (const key of Object.keys(storage)) if (key.startsWith(start)) storage.removeItem(key);
    }
  });
  isCleared ||= (PREFIX + identity).startsWith(start);
  if (isCleared) location.reload();
}

onClick("clear", () => byId("clearing").showModal());
onClick("clear-this", () => clear(PREFIX + identity));
onClick("clear-all", () => clear(PREFIX));
addEventListener("pagehide", write);
document.addEventListener("visibilitychange", write); // a phone may end a hidden tab without notice
// What another tab has cleared must not come back from this one.
addEventListener("storage", ({ key, newValue }) => key?.startsWith(PREFIX) && newValue === null && clear(key));
