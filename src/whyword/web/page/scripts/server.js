// Talks to the server. Each start of the server is a "run", and a page belongs to the run that sent it.
// When another run answers, the page loads anew, so it never mixes the results of two models.
import { byId } from "./dom.js";
import { pause } from "./helpers.js";
import { run } from "./settings.js";

const BETWEEN_LOOKS = 1500; // milliseconds
const PATIENCE = 5000; // milliseconds. A server that is loading its model takes requests, but is silent.
const OF_ANOTHER_RUN = 409;
let currentLook;

// The server's answer to a request that it cannot serve. The message is for the user.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// Returns the message of a refusal, and nothing for an aborted request. Any other error is a bug, and goes on.
export function messageOf(error) {
  if (error instanceof Refusal) return error.message;
  if (error.name !== "AbortError") throw error;
}

// Returns a function that aborts the previous request of its kind, and gives the signal for the next.
// The server stops working on an aborted request, and `ask` never returns its reply.
export function superseding() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

// Returns the server's reply, or throws a Refusal. While the server cannot be reached, it waits.
export async function ask(path, body, signal) {
  const headers = { "Content-Type": "application/json", "Whyword-Run": run };
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
  for (;;) {
    const response = await fetch(path, request).catch(() => undefined);
    const reply = await response?.json().catch(() => undefined);
    signal?.throwIfAborted();
    if (!reply) {
      await showStopped();
    } else if (response.status !== OF_ANOTHER_RUN) {
      if (response.ok) return reply;
      throw new Refusal(reply.error, response.status);
    }
    await untilServerAnswers();
  }
}

// Notices a stop or a restart even while the user does nothing.
export async function watchServer() {
  for (;;) {
    await pause(BETWEEN_LOOKS);
    if (!document.hidden) await untilServerAnswers();
  }
}

function showStopped() {
  byId("stopped").hidden = false;
  return pause(BETWEEN_LOOKS);
}

function untilServerAnswers() {
  currentLook ??= lookForServer().finally(() => (currentLook = undefined));
  return currentLook;
}

// These requests hold none of the user's text, because another program may have taken the port.
async function lookForServer() {
  for (;;) {
    const response = await fetch("page/run", { signal: AbortSignal.timeout(PATIENCE) }).catch(() => undefined);
    const reply = await response?.json().catch(() => undefined);
    if (reply?.run === run) break;
    if (reply?.run) await new Promise(() => location.reload());
    await showStopped();
  }
  byId("stopped").hidden = true;
}
