// Asks for the fewest edits that change the prediction, and applies one.
const FURTHER = 4; // times as many calls as the last search had
const nextSearch = superseding();

function closeFlips() {
  nextSearch();
  byId("flips-card").hidden = true;
}

// Returns the label to reach: whichever of the explained and the contrasted label the model does not predict.
function flipTarget() {
  return [byId("target").value, byId("against").value].find((label) => label && label !== ranked(shown.prediction)[0]);
}

// Returns where a tagger's word stands in a flip's text, by the characters before it that are not white space.
function focusAfter({ text, edits }, record) {
  const visible = (part) => [...part.replace(/\s/g, "")].length;
  const [start, end] = record.focus;
  const growth = (each) => (each.end > start ? 0 : visible(each.with) - visible(slice(record.text, each.start, each.end)));
  const before = edits.reduce((count, each) => count + growth(each), visible(slice(record.text, 0, start)));
  const moved = [...text].flatMap((character, offset) => (visible(character) ? [offset] : []))[before];
  return [moved, moved + end - start];
}

function apply(flip, record) {
  edit(changed({ text: flip.text, text_pair: flip.text_pair, ...(tags && { focus: focusAfter(flip, record) }) }));
  byId("editor").scrollIntoView({ block: "nearest" });
}

async function findFlips(calls) {
  const { text, text_pair, focus } = fieldsOf(current());
  const body = { text, text_pair, focus: tags ? focus : undefined, target: flipTarget(), max_calls: calls };
  byId("flips").replaceChildren(element("p", "small", "Searching\u2026"));
  byId("flips-card").hidden = false;
  byId("flips-card").scrollIntoView({ block: "nearest" });
  try {
    const { html, record } = await ask("page/flip", body, nextSearch());
    byId("flips").innerHTML = html;
    byId("flips").querySelectorAll(".flip button").forEach((button, number) => {
      button.addEventListener("click", () => apply(record.flips[number], record));
    });
    byId("look-further")?.addEventListener("click", () => findFlips(Math.min(mostCalls, FURTHER * record.search.max_calls)));
    byId("flips-card").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (error.status) byId("flips").replaceChildren(element("p", "error", error.message));
  }
}

byId("find-flips").addEventListener("click", () => findFlips());

