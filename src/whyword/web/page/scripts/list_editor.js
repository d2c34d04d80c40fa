// Edits a list of documents or of messages, and opens one that is pasted.
import { button, byId, keepingFocus, onClick, say, small } from "./dom.js";
import { editText, setValue } from "./editor.js";
import { current, edit, edits } from "./history.js";
import { ask, messageOf } from "./server.js";
import { example, readsLists } from "./settings.js";
import { element } from "./shared.js";
import { changed, textsOf, versionOf } from "./versions.js";

const MOST_UNFOLDED = 4; // a longer list opens with its segments folded
const LONGEST_PREVIEW = 200; // characters
const list = byId("segments");
let drawnNames;

const isTool = ({ role }) => role === "tool definition";
const isQuestion = ({ role }) => role === "question";
const isDocument = ({ role }) => role === "document";
const followsList = (segment) => isTool(segment) || isQuestion(segment);
const itemsOf = (segments) => segments.filter((each) => !followsList(each));

const setSegments = (segments, fields) => edit(changed(current(), { segments, ...fields }));

// Makes an earlier message of the assistant the answer. The model had not seen the later ones.
function explainMessage(position) {
  const { segments } = current();
  const reply = segments[position];
  setSegments([...segments.slice(0, position), ...segments.filter(isTool)], { reply, answer: reply.text, focus: null });
}

function actionsFor(segment, position, segments) {
  const remove = () => setSegments(current().segments.toSpliced(position, 1));
  const isRemovable = isTool(segment) || (!isQuestion(segment) && itemsOf(segments).length > 1);
  const isAnswer = segment.role === "assistant" && position > 0;
  return [
    ...(isAnswer ? [button("Explain this message", () => explainMessage(position), segment.name)] : []),
    ...(isRemovable ? [button("Remove", remove, segment.name)] : []),
  ];
}

function segmentEditor(segment, position, segments, wasOpen) {
  const isMessage = !isDocument(segment) && !followsList(segment) && segment.role !== segment.name;
  const title = isMessage ? `${segment.name}: ${segment.role}` : segment.name;
  const field = Object.assign(element("textarea", ""), { dir: "auto", rows: 1, spellcheck: false, ariaLabel: title });
  field.addEventListener("input", () => editText(position, field.value, true));
  const summary = element("summary", "", element("bdi", "part", title), small("", "bdi"));
  const actions = element("div", "buttons", ...actionsFor(segment, position, segments));
  const editor = element("details", "segment", summary, field, actions);
  editor.dataset.name = segment.name;
  editor.open = wasOpen.get(segment.name) ?? (segments.length <= MOST_UNFOLDED || isQuestion(segment));
  return editor;
}

// The fields are made anew only when a segment comes or goes, so typing keeps its caret.
function showList({ segments = [] }) {
  const names = JSON.stringify(segments.map(({ name, role }) => [name, role]));
  if (names !== drawnNames) {
    const wasOpen = new Map([...list.children].map((editor) => [editor.dataset.name, editor.open]));
    const editors = segments.map((segment, position) => segmentEditor(segment, position, segments, wasOpen));
    keepingFocus(byId("editor"), () => list.replaceChildren(...editors));
    drawnNames = names;
  }
  segments.forEach(({ text }, position) => {
    setValue(list.children[position].querySelector("textarea"), text);
    list.children[position].querySelector("summary .small").textContent = text.slice(0, LONGEST_PREVIEW);
  });
  const isConversation = segments.length > 0 && !isDocument(segments[0]);
  byId("add-segment").textContent = isConversation ? "Add a message" : "Add a document";
  byId("add-segment").hidden = byId("paste").hidden = !readsLists;
  byId("leave-list").hidden = !segments.length;
}

// Returns the segments of a version. A context and its question become a document and that question.
function segmentsOf(version) {
  const [text, question] = textsOf(version);
  return version.segments ?? [
    { name: "document 1", role: "document", text },
    { name: "question", role: "question", text: question },
  ];
}

function addSegment() {
  const segments = segmentsOf(current());
  const items = itemsOf(segments);
  const last = items.at(-1);
  const number = 1 + Math.max(-1, ...items.map(({ name }) => Number(/\d+$/.exec(name) ?? -1)));
  const added = isDocument(last)
    ? { name: `document ${number}`, role: "document", text: "" }
    : { name: `message ${number}`, role: last.role === "user" ? "assistant" : "user", text: "" };
  setSegments(segments.toSpliced(items.length, 0, added), { text: undefined, text_pair: undefined });
  list.children[items.length].open = true;
  list.children[items.length].querySelector("textarea").focus();
}

async function openPasted() {
  try {
    const { input, warnings } = await ask("page/paste", { content: byId("pasted").value });
    edit(versionOf(input));
    say("editor-note", warnings.join(" "));
    byId("pasted").value = "";
    byId("pasting").close();
  } catch (error) {
    say("paste-problem", messageOf(error));
  }
}

edits.listen(showList);
edits.listen(() => say("editor-note"));
onClick("add-segment", addSegment);
onClick("leave-list", () => {
  edit(example);
  byId("text").focus();
});
onClick("paste", () => {
  say("paste-problem");
  byId("pasting").showModal();
});
onClick("open-pasted", openPasted);
