// Small functions that need neither the page nor the server.
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// The server counts a text's offsets in code points, and JavaScript would count UTF-16 units.
export const slice = (text, start, end) => [...text].slice(start, end).join("");

// Returns an event of the page's own. `tell` calls every function that was given to `listen`, in order.
export function announcer() {
  const listeners = [];
  return {
    listen: (listener) => listeners.push(listener),
    tell: (...values) => listeners.forEach((listener) => listener(...values)),
  };
}
