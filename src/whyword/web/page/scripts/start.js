// Opens the page as the user left it. Data flows one way, by the announcers of history.js and results.js:
// an edit makes a version, results.js asks the server about it, and the other modules draw what comes back.
import "./results.js"; // it hears of an edit first, so its request leaves before anything is drawn
import "./editor.js";
import "./list_editor.js";
import "./prediction.js";
import "./explanation.js";
import "./sentences.js";
import "./word_menu.js";
import "./flips.js";
import "./saving.js";
import { current, edits } from "./history.js";
import { restorePin } from "./pin.js";
import { goOnFromLastPage } from "./restart.js";
import { openTable } from "./rows.js";
import { watchServer } from "./server.js";
import { model } from "./settings.js";

edits.tell(current(), false);
restorePin();
if (model.rows) openTable();
goOnFromLastPage();
watchServer();
