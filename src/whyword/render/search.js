// Finds a search in the texts of a page, ignoring case, and marks the matches.
const LETTER = String.raw`[\p{L}\p{M}\p{N}]`;
const APOSTROPHE = /['\u2018\u2019\u02bc\uff07]/gu; // keyboards and editors write one for another

// Returns the patterns of a search anywhere and as whole words. An accent may be stored apart from its letter.
function patternsOf(search) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const either = (letter) => `(?:${literal(letter)}|${literal(letter.normalize("NFD"))})`;
  const spelled = (word) => [...word].map((letter) => (letter === letter.normalize("NFD") ? literal(letter) : either(letter))).join("");
  const source = search.normalize("NFC").trim().split(/\s+/).map(spelled).join("\\s+").replace(APOSTROPHE, () => APOSTROPHE.source);
  // An edge of the search that is a punctuation mark is already the edge of a word.
  const edge = `(?:(?<!${LETTER})|(?!${LETTER}))`;
  return { anywhere: new RegExp(source, "iu"), whole: new RegExp(edge + source + edge, "iu") };
}

// Marks what the pattern matches in the element's text. A match may run over several words.
function markMatches(parent, pattern) {
  const spans = [...parent.textContent.matchAll(new RegExp(pattern, "giu"))].map((match) => [match.index, match.index + match[0].length]);
  const walker = document.createTreeWalker(parent, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (spans.length && walker.nextNode()) nodes.push(walker.currentNode);
  if (spans.length) parent.closest("details")?.setAttribute("open", "");
  let offset = 0;
  for (const node of nodes) {
    const parts = [];
    let position = 0;
    for (const [start, end] of spans) {
      const [low, high] = [Math.max(0, start - offset), Math.min(node.length, end - offset)];
      if (low >= high) continue;
      parts.push(node.data.slice(position, low), element("mark", "found", node.data.slice(low, high)));
      position = high;
    }
    if (parts.length) node.replaceWith(...parts, node.data.slice(position));
    offset += node.length;
  }
}

