// Lets the reader choose a sentence or an argument in each picture of conversation.html, also in one that is added later.
// A sentence names its sources by their labels, and each source's line in the list names the places of its units.
// `chooseSentence(sentence)` does the same for another script, and never scrolls the page.
const chooseSentence = (() => {
  const within = (node, selector) => [...node.querySelectorAll(selector)];
  const chosenIn = (picture) => picture.querySelector('.sentence[aria-pressed="true"]');
  const unfoldedByChoice = new WeakSet();
  const seen = new WeakSet();

  // Shows each unit's score for the chosen sentence or the whole answer. What is unsourced has none.
  function showScores(picture) {
    const chosen = chosenIn(picture);
    const isUnsourced = chosen ? chosen.matches(".unsourced") : "unsourced" in picture.dataset;
    const isColoured = picture.querySelector(".every-score").checked && !isUnsourced;
    picture.classList.toggle("plain", !isColoured);
    picture.classList.toggle("has-choice", Boolean(chosen));
    for (const selector of [".bubble:not([data-own-scale]) .unit", "[data-own-scale] .unit"]) {
      const units = within(picture, selector);
      for (const unit of units) {
        unit.whole ??= { score: unit.dataset.score, note: unit.dataset.note ?? "" };
        const own = chosen && { score: unit.dataset.sentences.split("|")[chosen.dataset.index] || "not a source", note: "" };
        Object.assign(unit.dataset, own ?? unit.whole);
      }
      const scores = units.map((unit) => parseFloat(unit.dataset.score) || 0);
      const tints = scoreTints(scores, "signed" in picture.dataset, Number(picture.dataset.leastFull));
      units.forEach((unit, place) => (unit.style.background = isColoured && scores[place] ? tints(scores[place]) : ""));
    }
  }

  // Marks the sources of the chosen sentence, or of all. Returns the chosen one's units, the strongest first.
  function showSources(picture) {
    const labels = chosenIn(picture)?.dataset.sources.split(" ");
    const isShown = (label) => !labels || labels.includes(label);
    const [units, lines] = [within(picture, ".unit"), within(picture, "[data-cited]")];
    const unitsOf = (line) => line?.dataset.places.split(" ").map((place) => units[place]) ?? [];
    for (const cite of within(picture, ".transcript .cite")) cite.hidden = !isShown(cite.dataset.source);
    for (const line of lines) line.hidden = !isShown(line.dataset.cited);
    const marked = new Set(lines.filter((line) => !line.hidden).flatMap(unitsOf));
    for (const unit of units) unit.classList.toggle("source", marked.has(unit));
    return (labels ?? []).flatMap((label) => unitsOf(lines.find((line) => line.dataset.cited === label)));
  }

  // A sentence without a verdict has no sources, so the reader is taken to its strongest unit.
  function strongest(picture) {
    const scoreOf = (unit) => parseFloat(unit.dataset.score) || 0;
    const units = within(picture, ".bubble:not([data-own-scale]) .unit").filter((unit) => scoreOf(unit) > 0);
    return units.sort((a, b) => scoreOf(b) - scoreOf(a)).slice(0, 1);
  }

  function unfold(picture, units) {
    const needed = new Set(units.map((unit) => unit.closest(".bubble")));
    for (const bubble of within(picture, "details.bubble")) {
      if (needed.has(bubble) && !bubble.open) unfoldedByChoice.add(bubble);
      if (needed.has(bubble)) bubble.open = true;
      else if (unfoldedByChoice.delete(bubble)) bubble.open = false;
    }
  }

  // Scrolls only the transcript, so that the answer stays where it is.
  function centre(node) {
    const pane = node.closest(".transcript");
    const [inner, outer] = [node, pane].map((each) => each.getBoundingClientRect());
    pane.scrollTop += inner.top - outer.top - Math.max(32, (outer.height - inner.height) / 2);
  }

  // Returns the unit that the transcript now shows, if any. Without a sentence, the choice ends.
  function choose(picture, sentence) {
    for (const each of within(picture, ".sentence")) each.setAttribute("aria-pressed", each === sentence);
    const status = picture.querySelector(".showing");
    status.textContent = (sentence ?? status).dataset.caption;
    showScores(picture);
    const sources = showSources(picture);
    const units = sentence && !sources.length ? strongest(picture) : sources;
    unfold(picture, units);
    if (units.length) centre(units[0]);
    return units[0];
  }

  // A transcript opens at a match of the search, at the sources of the sentence in focus, or else at its end.
  function scrollNewTranscripts() {
    for (const pane of within(document, ".transcript").filter((each) => !seen.has(each))) {
      seen.add(pane);
      const picture = pane.closest(".conversation");
      if (chosenIn(picture)) continue;
      const explained = picture.querySelector("[data-explained]");
      if (pane.querySelector(".found")) centre(pane.querySelector(".found"));
      else if (!explained || !choose(picture, explained)) pane.scrollTop = pane.scrollHeight;
    }
  }

  document.addEventListener("click", ({ target }) => {
    const [picture, sentence] = [target.closest(".conversation"), target.closest(".sentence")];
    if (picture && sentence) choose(picture, sentence === chosenIn(picture) ? null : sentence)?.scrollIntoView({ block: "nearest" });
  });
  document.addEventListener("keydown", (event) => {
    if (!event.target.matches(".conversation .sentence")) return;
    const isPress = ["Enter", " "].includes(event.key);
    if (isPress) event.preventDefault();
    const chosen = chosenIn(event.target.closest(".conversation"));
    (isPress ? event.target : event.key === "Escape" ? chosen : null)?.click();
  });
  document.addEventListener("change", ({ target }) => target.matches(".every-score") && showScores(target.closest(".conversation")));
  new MutationObserver(scrollNewTranscripts).observe(document.body, { childList: true, subtree: true });
  scrollNewTranscripts();
  return (sentence) => choose(sentence.closest(".conversation"), sentence);
})();
