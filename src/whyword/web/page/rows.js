// Lists the table's rows a page at a time, and opens one in the editor. The server searches and predicts them.
const ROWS_ON_A_PAGE = 10;
const LONGEST_ROW = 160; // characters that the list shows of a text
const LOOK_AGAIN = 1000; // milliseconds, while the server is still reading or predicting
const nextListing = superseding();
let offset = 0;
let listedRows = "";

const sameTexts = (row, version) => row.text === version.text && (row.text_pair || "") === (version.text_pair || "");

// Keeps a row's answer and focus only if the editor has a field for them.
function versionOf(row) {
  const ifShown = (field) => (byId(field).parentElement.hidden ? null : row[field]);
  return { text: row.text, text_pair: row.text_pair, answer: ifShown("answer"), focus: ifShown("focus"), row };
}

// Returns the start of a text, or the passage around the searched phrase, which is marked.
function excerpt(text) {
  const patterns = byId("search").value.trim() && patternsOf(byId("search").value);
  const match = patterns && (patterns.whole.exec(text) ?? patterns.anywhere.exec(text));
  const [before, after] = match ? [[...text.slice(0, match.index)], [...text.slice(match.index + match[0].length)]] : [[], [...text]];
  const lead = before.length > LONGEST_ROW / 2 ? ["\u2026", ...before.slice(-LONGEST_ROW / 2)] : before;
  const room = LONGEST_ROW - lead.length;
  const rest = after.length > room ? [...after.slice(0, room), "\u2026"] : after;
  return Object.assign(element("span", "excerpt", lead.join(""), match ? element("mark", "found", match[0]) : "", rest.join("")), { dir: "auto" });
}

function rowButton(row) {
  const predicted = row.predictions?.map((label) => `${label} ${row.probabilities[label].toFixed(2)}`).join(", ");
  const facts = [row.labels.length && `true ${row.labels.join(", ")}`, row.predictions && `predicted ${predicted || "no label"}`, row.error];
  const caption = element("span", "small", row.wrong ? element("b", "wrong", "Error ") : "", [String(row.id), ...facts].filter(Boolean).join(" \u00b7 "));
  const button = element("button", "table-row", excerpt(row.text), row.text_pair ? excerpt(row.text_pair) : "", caption);
  button.dataset.id = row.id;
  button.addEventListener("click", () => {
    edit(versionOf(row));
    byId("editor").scrollIntoView({ block: "nearest" });
  });
  return button;
}

function showOpenRow(version) {
  const { row } = version;
  const label = row?.labels.length ? `, true label ${row.labels.join(", ")}` : "";
  byId("row-note").textContent = row ? `${sameTexts(row, version) ? "Row" : "Edited from row"} ${row.id}${label}` : "";
  for (const button of document.querySelectorAll(".table-row")) button.ariaCurrent = button.dataset.id === String(row?.id);
}

function drawRows(table) {
  const progress = !table.finished && `${table.predicted.toLocaleString("en")} predicted so far`;
  const errors = table.errors !== null && counted(table.errors, "error");
  byId("table-name").textContent = table.name;
  byId("table-status").textContent = [counted(table.total, "row"), progress, errors].filter(Boolean).join(", ");
  byId("table-warnings").replaceChildren(...table.warnings.map((message) => element("p", "warning", message)));
  byId("errors").parentElement.hidden = table.errors === null;
  const range = [offset + 1, offset + table.rows.length, table.matches].map((number) => number.toLocaleString("en"));
  byId("position").textContent = table.rows.length ? `${range[0]} to ${range[1]} of ${range[2]}` : "No row matches";
  byId("previous").disabled = offset === 0;
  byId("next").disabled = offset + ROWS_ON_A_PAGE >= table.matches;
  // Rows that are the same stay in place, so that they keep the keyboard's focus.
  if (listedRows === (listedRows = JSON.stringify([table.rows, byId("search").value]))) return;
  byId("rows").replaceChildren(...table.rows.map(rowButton));
  showOpenRow(current());
}

async function listRows(from = offset) {
  const signal = nextListing();
  offset = Math.max(0, from);
  const query = new URLSearchParams({ search: byId("search").value, errors: byId("errors").checked, offset, limit: ROWS_ON_A_PAGE });
  while (!signal.aborted) {
    try {
      const table = await ask(`api/rows?${query}`, undefined, signal);
      drawRows(table);
      if (table.finished) return;
    } catch (error) {
      if (error.status !== 503) return error.status && (byId("table-status").textContent = error.message);
    }
    await pause(LOOK_AGAIN);
  }
}

if (model.rows) {
  for (const id of ["search", "errors"]) byId(id).addEventListener("input", () => listRows(0));
  byId("previous").addEventListener("click", () => listRows(offset - ROWS_ON_A_PAGE));
  byId("next").addEventListener("click", () => listRows(offset + ROWS_ON_A_PAGE));
  afterRestart.push(() => listRows(0));
}

