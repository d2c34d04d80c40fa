// Keeps the chosen sentence of an answer through edits and reloads. conversation.js shows its sources.
import { byId } from "./dom.js";
import { redraws } from "./explanation.js";
import { slice } from "./helpers.js";
import { current } from "./history.js";
import { pinChanges } from "./pin.js";
import { shown } from "./results.js";
import { chooseSentence, element } from "./shared.js";
import { store, stored } from "./storage.js";

const drawnSentences = () => [...byId("explanation").querySelectorAll(".sentence")];
let texts = []; // of the drawn sentences

// Chooses the same sentence if the answer still has it, and else the one in its position.
function chooseAgain() {
  const { text, position, row } = stored.sentence ?? {};
  if (row !== current().row?.id) return;
  const found = texts[position] === text ? -1 : texts.indexOf(text);
  const sentence = drawnSentences()[found < 0 ? position : found];
  if (sentence) chooseSentence(sentence);
}

// The answer also stands in the prediction's card. A click on a sentence there chooses it too.
function linkPredictedAnswer() {
  const { answer, sentences, focus } = shown.explained?.record ?? {};
  if (!sentences || focus || !drawnSentences().length) return;
  const parts = sentences.flatMap(({ focus: [start, end] }, position) => {
    const link = element("span", "to-sentence", texts[position]);
    link.addEventListener("click", () => {
      const sentence = drawnSentences()[position];
      if (sentence?.ariaPressed === "false") sentence.click();
    });
    const between = slice(answer, sentences[position - 1]?.focus[1], start);
    return [position ? between : between.trimStart(), link, position + 1 < texts.length ? "" : slice(answer, end)];
  });
  byId("prediction").querySelector(".answer").replaceChildren(...parts);
}

redraws.listen((explained) => {
  const { answer, sentences = [] } = explained?.record ?? {};
  texts = sentences.map(({ focus }) => slice(answer, ...focus));
  chooseAgain();
});
for (const event of [redraws, pinChanges]) event.listen(linkPredictedAnswer); // a pin redraws the prediction

// This listener comes after that of conversation.js, so the click has had its effect.
document.addEventListener("click", ({ target }) => {
  if (!target.closest("#explanation .sentence")) return;
  const position = drawnSentences().findIndex((sentence) => sentence.ariaPressed === "true");
  store({ sentence: position < 0 ? undefined : { text: texts[position], position, row: current().row?.id } });
});
