// Keeps one version and its results on the page, to compare later ones with.
import { summary } from "./comparing.js";
import { byId, focusOn, onClick, say, setEnabled } from "./dom.js";
import { announcer } from "./helpers.js";
import { edit } from "./history.js";
import { explain, explanations, predict, refreshes, shown } from "./results.js";
import { messageOf, superseding } from "./server.js";
import { run } from "./settings.js";
import { store, stored } from "./storage.js";

const LONGEST_STORED = 300_000; // characters of HTML. Larger results are computed again after a reload.
const nextComputation = superseding();

// The pinned `version` and its `options`, with its `prediction` and `explained` once this run has given them.
export let pinned;

export const pinChanges = announcer();

function show(results) {
  nextComputation();
  pinned = results;
  byId("pinned-card").hidden = !pinned;
  byId("pin").textContent = pinned ? "Pin this one instead" : "Pin to compare";
  byId("pinned-prediction").textContent = pinned?.prediction ? summary(pinned) : "";
  byId("pinned").innerHTML = pinned?.explained?.html ?? "";
  say("pinned-note");
  pinChanges.tell();
}

function pin({ version, options, prediction, explained }) {
  show({ version, options, prediction, explained });
  store({ pin: explained.html.length < LONGEST_STORED ? { ...pinned, run } : { version, options } });
}

// The results of an earlier run are never shown: a function's code, or the model behind an address, may be new.
async function computeAgain({ version, options }) {
  show({ version, options });
  say("pinned-note", "Running the model on the pinned version\u2026");
  const signal = nextComputation();
  try {
    const prediction = await predict(version, signal);
    pin({ version, options, prediction, explained: await explain({ version, options, prediction }, signal) });
    say("pinned-note", "These results were computed again, by the model that the server runs now.");
  } catch (error) {
    const problem = messageOf(error);
    if (problem) say("pinned-note", problem);
  }
}

export function restorePin() {
  if (stored.pin?.run === run) show(stored.pin);
  else if (stored.pin) computeAgain(stored.pin);
}

for (const event of [refreshes, explanations]) event.listen(() => setEnabled("pin", shown.explained && !shown.isDraft));
onClick("pin", () => pin(shown));
onClick("restore", () => edit(pinned.version));
onClick("unpin", () => {
  focusOn(byId("pin"));
  show(undefined);
  store({ pin: undefined });
});
