// Lists the table's rows a page at a time, and opens one in the editor. The server searches, sorts and predicts them.
import { button, byId, keepingFocus, onClick, setEnabled } from "./dom.js";
import { counted, pause } from "./helpers.js";
import { current, edit, edits } from "./history.js";
import { rowContent } from "./row_caption.js";
import { ask, messageOf, superseding } from "./server.js";
import { element } from "./shared.js";
import { store, stored } from "./storage.js";
import { versionOf } from "./versions.js";

const ROWS_ON_A_PAGE = 10;
const LOOK_AGAIN = 1000; // milliseconds, while the server is still reading or predicting
const STILL_READING = 503;
const nextListing = superseding();
let query = { search: "", errors: false, order: "file", offset: 0, ...stored.rows };
let tableName;
let drawnRows;

const written = (number) => number.toLocaleString("en");
const listed = (...facts) => facts.filter(Boolean).join(", ");

function rowButton(row) {
  const open = () => {
    edit({ ...versionOf(row), row: { table: tableName, id: row.id, labels: row.labels } });
    byId("editor").scrollIntoView({ block: "nearest" });
  };
  const node = Object.assign(button("", open, row.id), { className: "table-row" });
  node.replaceChildren(...rowContent(row, query.search));
  return node;
}

// A version that was stored earlier may come from another table than the server has now.
function showOpenRow({ row }) {
  const isOfThisTable = row?.table === tableName;
  const name = row && `${row.isEdited ? "Edited from row" : "Row"} ${row.id}${isOfThisTable ? "" : ` of ${row.table}`}`;
  byId("row-note").textContent = listed(name, row?.labels.length && `true label ${row.labels.join(", ")}`);
  for (const each of document.querySelectorAll(".table-row")) {
    each.ariaCurrent = isOfThisTable && each.dataset.key === String(row.id);
  }
}

function showControls({ name, total, predicted, finished, errors, matches, rows, warnings }) {
  const progress = !finished && `${written(predicted)} predicted so far`;
  const mistakes = errors !== null && counted(errors, "error");
  const range = `${written(query.offset + 1)} to ${written(query.offset + rows.length)} of ${written(matches)}`;
  byId("table-name").textContent = name;
  byId("table-status").textContent = listed(counted(total, "row"), progress, mistakes);
  byId("table-warnings").replaceChildren(...warnings.map((message) => element("p", "warning", message)));
  byId("errors").parentElement.hidden = errors === null && !query.errors;
  byId("order").hidden = finished && !predicted;
  byId("position").textContent = rows.length ? range : "No row matches";
  setEnabled("previous", query.offset > 0);
  setEnabled("next", query.offset + ROWS_ON_A_PAGE < matches);
}

// Rows that are the same stay in place, so that a click on one is not lost.
function showRows({ name, rows }) {
  const content = JSON.stringify([rows, query.search]);
  if (content === drawnRows) return;
  [tableName, drawnRows] = [name, content];
  keepingFocus(byId("rows"), () => byId("rows").replaceChildren(...rows.map(rowButton)));
  showOpenRow(current());
}

async function listRows() {
  const signal = nextListing();
  const path = `api/rows?${new URLSearchParams({ ...query, limit: ROWS_ON_A_PAGE })}`;
  while (!signal.aborted) {
    try {
      const table = await ask(path, undefined, signal);
      if (table.finished && query.offset && !table.rows.length) return setQuery({}); // the table is now a shorter one
      showControls(table);
      showRows(table);
      if (table.finished) return;
    } catch (error) {
      const problem = error.status !== STILL_READING && messageOf(error);
      if (problem) return byId("table-status").replaceChildren(problem);
    }
    await pause(LOOK_AGAIN);
  }
}

// Any change but that of the offset goes back to the first page.
function setQuery(changes) {
  query = { ...query, offset: 0, ...changes };
  store({ rows: query });
  byId("order").value = query.order;
  listRows();
}

// The most confident errors say the most about a model, so they come first unless the user has sorted the rows.
function showErrorsOnly(errors) {
  const [usual, wanted] = errors ? ["file", "most_confident"] : ["most_confident", "file"];
  setQuery({ errors, order: query.order === usual ? wanted : query.order });
}

export function openTable() {
  [byId("search").value, byId("errors").checked, byId("order").value] = [query.search, query.errors, query.order];
  byId("search").addEventListener("input", ({ target }) => setQuery({ search: target.value }));
  byId("errors").addEventListener("change", ({ target }) => showErrorsOnly(target.checked));
  byId("order").addEventListener("change", ({ target }) => setQuery({ order: target.value }));
  onClick("previous", () => setQuery({ offset: Math.max(0, query.offset - ROWS_ON_A_PAGE) }));
  onClick("next", () => setQuery({ offset: query.offset + ROWS_ON_A_PAGE }));
  listRows();
}

edits.listen(showOpenRow);
