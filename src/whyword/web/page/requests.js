// Talks to the server, and says so when it has stopped. The page's scripts share one scope, in page.html's order.
const byId = (id) => document.getElementById(id);
const { model, traits, first, readsWholeTexts, isScore, mostCalls } = JSON.parse(byId("settings").textContent);
const RETRY = 1500; // milliseconds between two looks for a stopped server
const afterRestart = []; // functions to call once it is back

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const slice = (text, start, end) => [...text].slice(start, end).join(""); // the server counts code points

// Returns a function that aborts the previous request of its kind, and gives the signal for the next.
// The server stops working on an aborted request, and `ask` never returns its reply.
function superseding() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

// Returns the reply, or throws an Error with the server's message and `status`. Without one, it is silent.
async function ask(path, body, signal) {
  let response, reply;
  try {
    const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    response = await fetch(path, { ...post, signal });
    reply = await response.json();
  } catch {
    if (!signal?.aborted) waitForServer();
    throw new Error("No reply");
  }
  signal?.throwIfAborted();
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

async function waitForServer() {
  if (!byId("stopped").hidden) return;
  byId("stopped").hidden = false;
  let running;
  while (!running) {
    await pause(RETRY);
    running = await fetch("api/model").then((response) => response.json()).catch(() => null);
  }
  if (JSON.stringify(running) !== JSON.stringify(model)) return location.reload();
  byId("stopped").hidden = true;
  for (const resume of afterRestart) resume();
}

// Shows the server's message in an element, or hides the element if there is none.
function report(id, error) {
  byId(id).textContent = error?.status ? error.message : "";
  byId(id).hidden = !error?.status;
}

