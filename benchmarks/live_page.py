"""Times the live page from the last key to the painted result, then loads the server with twenty clients."""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

import whyword
from whyword import defaults

# These sentences are model-written. Each has 25 words, and a trial types the last four.
SENTENCES = [
    "The director trusts her young cast with long, quiet scenes, and they repay her with a portrait of a "
    "family that feels honest and hopeful.",
    "It is hard to say what is more tiresome here: the jokes that arrive a beat too late, or the music that "
    "never lets up.",
    "For all its costly sets and famous faces, the film never finds a single good reason for us to care who "
    "wins in the end.",
    "A slow and rather muddled first hour gives way to an ending so moving that it is worth every minute of "
    "the very long wait.",
    "Nobody expected the sequel to match the original, but few could have guessed how lazy, loud and "
    "joyless these two hours would turn out being.",
]
TYPED_WORDS = 4
KEY_GAPS = 0.08, 0.25  # seconds between two keys, drawn evenly; about 70 words a minute
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-gpu", "--no-first-run"]

# Notes when each result is first painted. A message posted in a frame's callback arrives once that frame is
# drawn. The effects of deletions come with the last explanation, which is the one that can be pinned.
WATCH = """(canPin) => {
  addEventListener("keydown", (event) => (window.times = { key: event.timeStamp }), true);
  for (const [id, name] of [["prediction", "prediction"], ["explanation", "highlights"]]) {
    const node = document.getElementById(id);
    new MutationObserver(() => {
      const times = window.times ?? {};
      const isLast = id === "explanation" && document.querySelector(canPin);
      if (node.ariaBusy === "false") requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => {
          times[name] ??= performance.now() - times.key;
          if (isLast) times.all = performance.now() - times.key;
          times.done?.();
        };
        port2.postMessage(0);
      });
    }).observe(node, { childList: true });
  }
}"""
PAINTED = """() => new Promise((resolve) => {
  (times.done = () => times.all && resolve([times.prediction, times.highlights, times.all]))();
})"""
CAN_PIN = "#pin:enabled:not([aria-disabled=true])"
RESULTS = "prediction", "highlights", "everything"


@contextmanager
def server(flags: list[str], source: Path | None = None) -> Iterator[tuple[int, psutil.Process]]:
    """Runs the installed whyword, or else the one in the folder `source`."""
    command = [sys.executable, "-m", "whyword", "serve", "--port", "0", *flags]
    environment = os.environ | ({"PYTHONPATH": str(source / "src")} if source else {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield int(re.search(r":(\d+)/", process.stdout.readline())[1]), psutil.Process(process.pid)
        finally:
            process.terminate()


def trial(page: Page, sentence: str, rng: random.Random) -> list[float]:
    """Types the end of a sentence, and returns the milliseconds to each of the `RESULTS`."""
    start = sentence.rsplit(" ", TYPED_WORDS)[0]
    page.fill("#text", start)
    page.wait_for_selector(CAN_PIN)
    pressed = time.perf_counter()
    for key in sentence[len(start) :]:
        time.sleep(max(0, pressed + rng.uniform(*KEY_GAPS) - time.perf_counter()))
        pressed = time.perf_counter()
        page.keyboard.type(key)
    times = page.evaluate(PAINTED)
    assert page.inner_text("#explanation .text") == sentence, "The page shows another text's highlights."
    return times


def typing(ports: dict[str, int], trials: int, stops_in_a_word: bool) -> None:
    """The servers take turns, and get the same keys at the same pace."""
    assert all(len(sentence.split()) == 25 for sentence in SENTENCES)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        pages = [browser.new_page() for _ in ports]
        for page, port in zip(pages, ports.values(), strict=True):
            page.goto(f"http://127.0.0.1:{port}/")
            page.wait_for_selector(CAN_PIN)
            page.evaluate(WATCH, CAN_PIN)
            page.focus("#text")
        texts = [each.removesuffix(".") if stops_in_a_word else each for each in SENTENCES]
        sentences = enumerate(islice(cycle(texts), trials))
        times = np.array([[trial(page, each, random.Random(n)) for page in pages] for n, each in sentences])
        browser.close()
    print(f"From the last key to the painted result, in {trials} trials:")
    for version, of_version in zip(ports, times.transpose(1, 2, 0), strict=True):
        print(f"  {version}")
        for name, own in zip(RESULTS, of_version, strict=True):
            median, high = np.percentile(own, [50, 95])
            print(f"    {name:12}median {median:4.0f} ms, 95th percentile {high:4.0f} ms")
    if len(ports) > 1:
        ours, theirs = np.median(times, axis=0)
        ratios = (f"{name} {ratio:.2f}" for name, ratio in zip(RESULTS, ours / theirs, strict=True))
        print(f"  The first version's medians, divided by the second's: {', '.join(ratios)}")


def post(port: int, route: str, text: str, waits: bool = True) -> Any:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST", f"/api/{route}", json.dumps({"text": text}))
        return json.load(connection.getresponse()) if waits else time.sleep(0.05)


def crowd(port: int, process: psutil.Process, model: str, clients: int, rounds: int) -> None:
    """In each round, each client abandons one request, then has a new text predicted and explained."""
    words, rng, results = " ".join(SENTENCES).split(), random.Random(0), []

    def visit(text: str) -> tuple[str, Any, Any]:
        post(port, "explain", f"{text} and", waits=False)
        return text, post(port, "predict", text), post(port, "explain", text)

    print(f"{clients} clients at once:")
    with ThreadPoolExecutor(clients) as pool:
        for number in range(1, rounds + 1):
            texts = [" ".join(rng.sample(words, rng.randint(5, 40))) for _ in range(clients)]
            began = time.perf_counter()
            results += pool.map(visit, texts)
            seconds, megabytes = time.perf_counter() - began, process.memory_info().rss / 1e6
            print(
                f"  round {number:2}: {seconds:5.1f} s, and the server holds {megabytes:,.0f} MB", flush=True
            )
    classifier, right = whyword.load(model), 0
    for text, prediction, record in results:
        own = whyword.explain(classifier, text)
        found = [*prediction["probabilities"].values(), *(unit["score"] for unit in record["units"])]
        expected = [*own.probabilities.values(), *(unit.score for unit in own.units)]
        right += record["text"] == text and np.allclose(found, expected, rtol=0, atol=1e-4)
    print(f"  {right} of {len(results)} predictions and explanations are the library's own, to within 1e-4.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=defaults.MODEL)
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16"])
    parser.add_argument("--data", help="A table, whose rows the server predicts in the background.")
    parser.add_argument("--beside", type=Path, help="The source folder of another version, to time in turns.")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument(
        "--no-full-stop", action="store_true", help="End on a letter, after which the highlights wait."
    )
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=10)
    arguments = parser.parse_args()
    if arguments.beside and not (arguments.beside / "src" / "whyword").is_dir():
        parser.error(f"{arguments.beside} has no src/whyword. Unpack `git archive COMMIT` there.")
    flags = ["--model", arguments.model, "--dtype", arguments.dtype]
    flags += ["--data", arguments.data] if arguments.data else []
    with server(flags) as (port, process):
        if arguments.trials:
            with ExitStack() as stack:
                ports = {"this version": port}
                if other := arguments.beside:
                    ports[str(other)], _ = stack.enter_context(server(flags, other))
                typing(ports, arguments.trials, arguments.no_full_stop)
        if arguments.rounds and arguments.dtype == "float32":  # bfloat16 rounds by more than the tolerance
            crowd(port, process, arguments.model, arguments.clients, arguments.rounds)


if __name__ == "__main__":
    main()
