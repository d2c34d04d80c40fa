// Search and paging for pages that list many texts. The page's own script follows, and defines turnTo.
const MOST_WORDS = 8000; // on a page, over all methods
const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFC").toLowerCase().replace(/\s+/g, " ");
let pages = [];
let current = 0;

// Splits the items that match the search into pages. Each item has `searched` and `words`.
function paginate(items, mostItems) {
  const query = folded(byId("search").value).trim();
  let words = Infinity;
  pages = [];
  for (const item of items.filter(({ searched }) => searched.includes(query))) {
    if (words + item.words > MOST_WORDS || pages.at(-1).length === mostItems) {
      pages.push([]);
      words = 0;
    }
    pages.at(-1).push(item);
    words += item.words;
  }
  turnTo(0);
}

function showPage(page, drawItem, noMatch) {
  current = Math.max(0, Math.min(page || 0, pages.length - 1));
  const shown = pages[current] ?? [];
  const before = pages.slice(0, current).flat().length;
  const count = (number) => number.toLocaleString("en");
  const range = count(before + 1) + (shown.length > 1 ? ` to ${count(before + shown.length)}` : "");
  byId("list").replaceChildren(...shown.map(drawItem));
  byId("position").textContent = shown.length ? `${range} of ${count(pages.flat().length)}` : noMatch;
  byId("previous").disabled = current === 0;
  byId("next").disabled = current >= pages.length - 1;
}

byId("previous").addEventListener("click", () => turnTo(current - 1));
byId("next").addEventListener("click", () => turnTo(current + 1));

