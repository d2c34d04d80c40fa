// A version is what the editor holds at one time. It is never changed: an edit makes a new one.
//   text, text_pair  The texts of an input that is no list.
//   segments         The documents and their question, or the messages and the tools, of an input that is a list.
//   answer, reply    The answer to explain, and the logged message that it comes from.
//   focus            A phrase or a span: of the text for a tagger, and of the answer for a language model.
//   row              The table's row that it was opened from, as {table, id, labels, isEdited}.
import { traits } from "./settings.js";
import { movedSpan } from "./spans.js";

const TEXT_FIELDS = ["text", "text_pair"];

export function textsOf(version) {
  return version.segments?.map(({ text }) => text) ?? TEXT_FIELDS.map((field) => version[field] ?? "");
}

// Returns the text that a focus is a part of, or nothing if that is the model's own answer.
export const textWithFocus = (version) => (traits.writes ? version.answer : version.text);

// Returns the fields of a request about the version.
export function fieldsOf({ text, text_pair, segments, answer, reply, focus }) {
  const isErased = Array.isArray(focus) && focus[0] === focus[1];
  const fields = { text, text_pair, segments, answer, reply: answer && reply, focus: !isErased && focus };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

// Returns the version with other fields. A focus that is a span moves with its words.
export function changed(before, fields) {
  const version = { ...before, ...fields };
  if (Array.isArray(before.focus) && !("focus" in fields)) {
    const [oldText, newText] = [before, version].map(textWithFocus);
    version.focus = oldText && newText ? movedSpan(before.focus, oldText, newText) : null;
  }
  if (before.row && [...TEXT_FIELDS, "segments"].some((field) => field in fields)) {
    version.row = { ...before.row, isEdited: true };
  }
  return version;
}

// Returns the version with another text in one of its segments.
export function withText(version, segment, text) {
  const { segments } = version;
  if (!segments) return changed(version, { [TEXT_FIELDS[segment]]: text });
  return changed(version, { segments: segments.with(segment, { ...segments[segment], text }) });
}

// Returns the version of an input as the server sends it, without what this model's editor has no field for.
export function versionOf({ text, text_pair, segments, answer, reply, focus }) {
  const lacksQuestion = segments?.every(({ role }) => role === "document");
  const question = lacksQuestion ? [{ name: "question", role: "question", text: "" }] : [];
  return {
    ...(segments ? { segments: [...segments, ...question] } : { text, text_pair }),
    ...(traits.answers && { answer, reply }),
    ...((traits.writes || traits.labels_a_word) && { focus }),
  };
}
