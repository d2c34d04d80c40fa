// Lights up both words of a pair, and its line in the list of pairs, when any of the three is pointed at.
// Each of them names its pairs in `data-pairs`.
for (const type of ["pointermove", "click", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const pairsOf = (node) => node?.dataset.pairs.split(" ") ?? [];
    const chosen = pairsOf(target.closest("[data-pairs]"));
    for (const node of document.querySelectorAll("[data-pairs]")) {
      node.classList.toggle("paired", pairsOf(node).some((pair) => chosen.includes(pair)));
    }
  });
}

