// From a step's end until Chromium has drawn it on the run's graph, while 50 other browsers follow the same run.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openEvents, withBrowser } from "./parts/browsers.mjs";
import { median } from "./parts/timing.mjs";
import { withServer, withWorkspace } from "./support.mjs";

const otherBrowsers = 50;
// From 10 ms to half a second, since the end of a short step finds the page still busy with its start.
const steps = Array.from({ length: 21 }, (_, n) => ({ id: `s${n}`, type: "wait", for: `${10 + n * 25}ms` }));
const gate = { id: "gate", type: "command", run: "until [ -e open ]; do sleep 0.1; done" };
const files = { "pauses.yaml": JSON.stringify({ pipeline: "pauses", steps: [gate, ...steps] }) };

/** As a page does, it fetches the run again after each change, one request at a time. */
async function follow(server, id) {
  const stream = await openEvents(server);
  const following = (async () => {
    for await (const _ of stream) if ((await server.api(`GET /runs/${id}`)).endedAt !== null) break;
  })();
  return { following };
}

/** In the page: keeps the time of the first frame that shows each step as succeeded. */
function noteEnds() {
  const seen = new Set();
  window.shownAt = {};
  new MutationObserver(() => {
    for (const { title, textContent } of document.querySelectorAll(".react-flow button[title]")) {
      if (seen.has(title) || !textContent.includes("Succeeded")) continue;
      seen.add(title);
      // A task that is queued within a frame runs once that frame is painted.
      requestAnimationFrame(() => setTimeout(() => (window.shownAt[title] = Date.now())));
    }
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}

async function measure(server, folder, page) {
  const { id } = await server.api("POST /runs", { pipeline: "pauses" });
  await page.goto(`/runs/${id}`);
  await page.getByRole("button", { name: "Show the whole graph" }).click();
  await page.evaluate(noteEnds);
  const others = await Promise.all(Array.from({ length: otherBrowsers }, () => follow(server, id)));

  await writeFile(join(folder, "open"), "");
  await Promise.all(others.map(({ following }) => following));
  await page.waitForFunction((last) => window.shownAt[last], steps.at(-1).id);
  const shownAt = await page.evaluate(() => window.shownAt);
  const ended = (await server.api(`GET /runs/${id}`)).steps.slice(1);
  const delays = ended.map((step) => shownAt[step.id] - Date.parse(step.endedAt));
  return {
    [`${delays.length} steps, with ${otherBrowsers} other streams`]: `median ${median(delays)} ms, at most ${Math.max(...delays)} ms`,
  };
}

export default function () {
  return withWorkspace(files, (folder) =>
    withServer(folder, (server) =>
      withBrowser(server, async (browser) => measure(server, folder, await browser.newPage())),
    ),
  );
}
