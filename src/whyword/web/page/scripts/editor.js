// The text fields, and Undo and Redo.
import { byId, onClick, setEnabled } from "./dom.js";
import { slice } from "./helpers.js";
import { canStep, current, edit, edits, step } from "./history.js";
import { shown } from "./results.js";
import { traits } from "./settings.js";
import { changed, textWithFocus, withText } from "./versions.js";

let wantsSecondText = traits.demo.length > 1;

// Changes one segment's text. A tagger's word that was typed as a phrase becomes its span, to follow the edit.
export function editText(segment, text, isTyped = false) {
  const version = current();
  const isFound = traits.labels_a_word && shown.prediction && !shown.prediction.unused.focus;
  const focus = isFound && version.focus && !Array.isArray(version.focus) ? shown.prediction.focus : version.focus;
  edit(withText({ ...version, focus }, segment, text), isTyped);
}

// Setting a field to the value that it has would move the caret to its end.
export function setValue(field, value) {
  if (field.value !== value.replace(/\r\n?/g, "\n")) field.value = value;
}

function focusAsText(version) {
  const within = textWithFocus(version);
  if (!Array.isArray(version.focus)) return version.focus;
  return within ? slice(within, ...version.focus) : version.focus.join(":");
}

function showVersion(version) {
  const { text, text_pair, answer, segments } = version;
  for (const [id, value] of Object.entries({ text, text_pair, answer, focus: focusAsText(version) })) {
    setValue(byId(id), value ?? "");
  }
  wantsSecondText ||= Boolean(text_pair);
  byId("texts").hidden = Boolean(segments);
  byId("second").hidden = !wantsSecondText;
  byId("add-second").hidden = wantsSecondText || Boolean(segments) || traits.labels_a_word;
  setEnabled("undo", canStep(-1));
  setEnabled("redo", canStep(1));
}

edits.listen(showVersion);
for (const [segment, id] of ["text", "text_pair"].entries()) {
  byId(id).addEventListener("input", () => editText(segment, byId(id).value, true));
}
for (const id of ["answer", "focus"]) {
  byId(id).addEventListener("input", () => edit(changed(current(), { [id]: byId(id).value }), true));
}
onClick("undo", () => step(-1));
onClick("redo", () => step(1));
onClick("add-second", () => {
  wantsSecondText = true;
  showVersion(current());
  byId("text_pair").focus();
});
document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  if (event.target.closest("#search, #word-menu, dialog")) return; // these keep the browser's own undo
  event.preventDefault();
  step(key === "y" || event.shiftKey ? 1 : -1);
});
