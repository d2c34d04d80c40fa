// Goes on from the page that this tab showed before it was loaded anew, by the user or after a restart.
import { byId, focusOn, onClick } from "./dom.js";
import { edit } from "./history.js";
import { identity, model, readsLists, traits } from "./settings.js";
import { readFromTab, writeToTab } from "./storage.js";

const LAST_PAGE = "last page";

// Another model's text reaches this one, which may run on another machine, only if the user asks for that.
function announceModel(last) {
  const { versions = [], position } = readFromTab(last.identity)?.history ?? {};
  const { text, text_pair, segments } = versions[position] ?? {};
  byId("last-model").textContent = last.name === model.model ? "other weights or settings" : last.name;
  byId("other-model").hidden = false;
  byId("bring-text").hidden = !(segments ? readsLists : text);
  onClick("bring-text", () => {
    edit({ text, text_pair: traits.labels_a_word ? undefined : text_pair, segments });
    dismiss();
  });
  onClick("dismiss", dismiss);
}

function dismiss() {
  focusOn(byId("editor"));
  byId("other-model").hidden = true;
}

function restoreCaret({ id, start, end }) {
  byId(id).focus({ preventScroll: true });
  byId(id).setSelectionRange(start, end);
}

function noteThisPage() {
  const field = document.querySelector("#editor textarea[id]:focus");
  const caret = field && { id: field.id, start: field.selectionStart, end: field.selectionEnd };
  writeToTab(LAST_PAGE, { identity, name: model.model, caret });
}

export function goOnFromLastPage() {
  const last = readFromTab(LAST_PAGE);
  if (last && last.identity !== identity) announceModel(last);
  else if (last?.caret) restoreCaret(last.caret);
  addEventListener("pagehide", noteThisPage);
}
