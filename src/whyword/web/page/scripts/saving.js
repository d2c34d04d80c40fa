// Has the browser download the current explanation, and the pinned one with it.
import { onClick, say, setEnabled } from "./dom.js";
import { pinChanges, pinned } from "./pin.js";
import { explanations, refreshes, shown } from "./results.js";
import { ask, messageOf } from "./server.js";
import { element } from "./shared.js";

const DOWNLOAD_TIME = 60_000; // milliseconds

// Returns the current record and then the pinned one, which is marked. If they are the same, it is there once.
function records() {
  const [own, kept] = [shown.explained.record, pinned?.explained?.record];
  if (!kept) return [own];
  const withoutCost = (record) => JSON.stringify({ ...record, cost: undefined });
  return [...(withoutCost(own) === withoutCost(kept) ? [] : [own]), { ...kept, pinned: true }];
}

function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(element("a", ""), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIME);
}

function saveJson() {
  const all = records();
  download("explanation.json", "application/json", `${JSON.stringify(all.length > 1 ? all : all[0])}\n`);
}

async function saveHtml() {
  try {
    const { html } = await ask("page/save", { records: records() });
    download("explanation.html", "text/html", html);
  } catch (error) {
    say("explanation-problem", messageOf(error));
  }
}

function enableButtons() {
  const isReady = shown.explained && !shown.isDraft && (!pinned || pinned.explained);
  for (const id of ["save-html", "save-json"]) setEnabled(id, isReady);
}

for (const event of [refreshes, explanations, pinChanges]) event.listen(enableButtons);
onClick("save-json", saveJson);
onClick("save-html", saveHtml);
