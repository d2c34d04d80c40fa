// Draws the pairs of a row of the batch page, in the same form as parts.html.
let pairedRows = 0;

// Puts each pair's number after its two units, and returns the list of pairs.
function pairList({ title, meaning, headings, lines, ranks, notes }, units) {
  const prefix = `pair-${++pairedRows}-`;
  const tag = (rank, more = "") =>
    withData(element("span", `tag ${lines[rank - 1][4] > 0 ? "together" : "apart"} ${more}`), { rank, pairs: prefix + rank });
  for (const [place, itsRanks] of Object.entries(ranks)) {
    const note = [units[place].dataset.note, notes[place]].filter(Boolean).join("\n");
    withData(units[place], { pairs: itsRanks.map((rank) => prefix + rank).join(" "), note });
    units[place].after(...itsRanks.map((rank) => tag(rank, "raised")));
  }
  const drawn = lines.map(([rank, places, names, score, strength]) => {
    const [first, second] = places.map((place, side) =>
      element("span", "", linkTo(units[place]), element("span", "small", names[side] && ` (${names[side]})`)),
    );
    const figure = Object.assign(element("span", "nowrap", score), { style: "text-align:right" });
    const style = `width:${100 * Math.abs(strength)}%;background:var(--${strength > 0 ? "for" : "against"})`;
    const bar = Object.assign(element("span", "pair-bar"), { style });
    const line = element("div", "pairing", tag(rank), first, element("span", "small", "\u2194"), second, figure, bar);
    return withData(line, { pairs: prefix + rank });
  });
  if (headings.length) drawn.unshift(element("div", "pairing small", ...["", headings[0], "", headings[1]].map((text) => element("span", "", text))));
  return element("div", "pairs", element("div", "part", title), element("div", "pairings", ...drawn), element("p", "small", meaning));
}

