// The editor and its history. A version holds the texts, the answer, the focus, and the table's row if it has one.
const FIELDS = ["text", "text_pair", "answer", "focus"];
const ONE_STEP = 1000; // milliseconds; keys that follow each other more closely are undone together
const MOST_VERSIONS = 200;
const tags = traits.labels_a_word;
const versions = [];
let position = -1;
let lastKey = -Infinity;

const current = () => versions[position];
const fieldsOf = (version) => Object.fromEntries(FIELDS.filter((f) => version[f]).map((f) => [f, version[f]]));
const draftKey = `draft of ${model.task}`;

// Makes a version the current one. Unless it goes on the last one's typing, that one can be brought back.
function edit(version, isTyped = false) {
  if (!isTyped || performance.now() - lastKey > ONE_STEP) position += 1;
  lastKey = isTyped ? performance.now() : -Infinity;
  versions.splice(position, Infinity, version);
  position -= versions.splice(0, versions.length - MOST_VERSIONS).length;
  showVersion(isTyped);
}

function step(by) {
  if (!versions[position + by]) return;
  position += by;
  lastKey = -Infinity;
  showVersion(false);
}

// Returns the current version with other fields. A focus that is a span of the text moves with its word.
function changed(fields) {
  const before = current();
  const version = { ...before, ...fields };
  if (Array.isArray(before.focus) && !("focus" in fields)) {
    const within = traits.writes ? "answer" : "text";
    version.focus = movedSpan(before.focus, [...(before[within] ?? "")], [...(version[within] ?? "")]);
  }
  return version;
}

function movedSpan([start, end], before, after) {
  const growth = after.length - before.length;
  const holds = (by) => start + by >= 0 && before.slice(start, end).every((c, n) => c === after[start + by + n]);
  let same = 0;
  while (same < Math.min(before.length, after.length) && before[same] === after[same]) same += 1;
  if (same >= end) return [start, end];
  if (holds(growth)) return [start + growth, end + growth];
  const isInside = same >= start && before.slice(end).join("") === after.slice(end + growth).join("");
  return isInside && after.slice(start, end + growth).join("").trim() ? [start, end + growth] : null;
}

function showVersion(isTyped) {
  const version = current();
  const within = traits.writes ? version.answer : version.text;
  const focus = Array.isArray(version.focus) ? (within ? slice(within, ...version.focus) : version.focus.join(":")) : version.focus;
  for (const field of FIELDS) {
    const value = (field === "focus" ? focus : version[field]) ?? "";
    if (byId(field).value !== value && !(isTyped && byId(field) === document.activeElement)) byId(field).value = value;
  }
  if (version.text_pair) showSecondText();
  byId("undo").disabled = position === 0;
  byId("redo").disabled = position === versions.length - 1;
  refresh(isTyped);
  showOpenRow(version);
}

function showSecondText() {
  byId("second").hidden = false;
  byId("add-second").hidden = true;
}

for (const field of FIELDS) {
  byId(field).addEventListener("input", () => edit(changed({ [field]: byId(field).value }), true));
}
byId("undo").addEventListener("click", () => step(-1));
byId("redo").addEventListener("click", () => step(1));
byId("add-second").addEventListener("click", () => {
  showSecondText();
  byId("text_pair").focus();
});
document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(key)) return;
  if (event.target.matches("#search, #replacement")) return;
  event.preventDefault();
  step(key === "y" || event.shiftKey ? 1 : -1);
});
addEventListener("pagehide", () => sessionStorage.setItem(draftKey, JSON.stringify(fieldsOf(current()))));

