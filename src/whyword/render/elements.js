const COLOURS = {{ COLOURS | tojson }};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children); // a string becomes a text node, never markup
  return node;
}

// Mixes one of COLOURS with the paper's colour, for the light and the dark theme.
function tint(colour, strength) {
  const mixed = (theme) => COLOURS.paper[theme].map((paper, n) => Math.round(paper + (colour[theme][n] - paper) * strength));
  return `light-dark(rgb(${mixed(0)}), rgb(${mixed(1)}))`;
}

// A score below `leastFull` is weak, and never gets the full colour.
function scoreTints(scores, signed, leastFull) {
  const largest = scores.reduce((most, score) => Math.max(most, Math.abs(score)), leastFull) || 1;
  const colour = (score) => (!signed ? COLOURS.unsigned : score > 0 ? COLOURS.for : COLOURS.against);
  return (score) => tint(colour(score), Math.abs(score) / largest);
}

const marked = ([before, focus, after]) => (focus ? [before, element("mark", "focus", focus), after] : [before]);
const named = (name, node) => (name ? [element("div", "part", name), node] : [node]);

{% include "words.js" %}
{% include "pairs.js" %}
