import { loadavg } from "node:os";
import { gzipSync } from "node:zlib";
import type { Browser, BrowserContext, Page } from "@playwright/test";
import type { Schema } from "~/api/client";
import { expect, test } from "../tests/support/test";

const [events, streams, rounds] = [200_000, 20, 5];

const median = (figures: number[]) => Math.round(figures.toSorted((a, b) => a - b)[figures.length >> 1] ?? Number.NaN);
const report = (what: string, figure: string, target = "") => console.log(`| ${what} | ${figure} | ${target} |`);

/** cold runs in a signed-in browser that has nothing of the app in any cache. */
async function cold<Result>(browser: Browser, signedIn: BrowserContext, use: (page: Page) => Promise<Result>) {
  const context = await browser.newContext({ storageState: await signedIn.storageState(), serviceWorkers: "block" });
  try {
    return await use(await context.newPage());
  } finally {
    await context.close();
  }
}

/** scriptBytes is the gzipped size of all the JavaScript that a screen has loaded once `text` shows. */
async function scriptBytes(page: Page, url: string, text: string) {
  const bodies: Promise<Buffer>[] = [];
  page.on("response", (response) => response.url().endsWith(".js") && bodies.push(response.body()));
  await page.goto(url);
  await expect(page.getByText(text).first()).toBeVisible();
  // Markdown's parser arrives after the text that it formats.
  await page.waitForTimeout(1000);
  return (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0);
}

/** openLog is the time from the start of navigation to the frame in which the newest event is on the screen. */
async function openLog(page: Page, url: string, last: number) {
  await page.goto(url, { waitUntil: "commit" });
  const shown = await page.waitForFunction((last) => {
    const row = [...document.querySelectorAll("[data-seq]")].findLast(
      (row) => Number(row.getAttribute("data-seq")) > last - 3,
    );
    return row && row.getBoundingClientRect().top < innerHeight && performance.now();
  }, last);
  return Number(await shown.jsonValue());
}

test("the pages' rows of docs/performance.md", async ({ page, browser, context, world }) => {
  test.slow();
  await world.start();
  await world.api("PATCH", "/settings", { concurrency: streams + 4 });
  const chatter = `exec python3 -u -c 'import time\nwhile True: print("compiled one more file"); time.sleep(0.04)'`;
  await world.declare({ agents: { quiet: { command: "true" }, chatty: { command: chatter } } });
  const repo = world.repo("app", { "answer.txt": "41\n" });
  const file = () =>
    world.goal({
      objective: "Find the answer",
      repo,
      command: "echo 42 >answer.txt",
      checks: ["grep -qx 42 answer.txt"],
      approve: true,
    });
  const [goal, short] = [await file(), await file()];
  await Promise.all([world.reaches(goal, "completed"), world.reaches(short, "completed")]);
  await world.open(page, "/inbox");
  await page.goto("about:blank");

  for (const [screen, path, text] of [
    ["the inbox", "/inbox", "Nothing needs you"],
    ["the overview", "/", "Find the answer"],
    ["the board", "/p/acme/board", "No cards"],
    ["a goal", `/goals/${goal.id}`, "Download the proof"],
    ["a log", `/goals/${goal.id}/log`, "The run is completed"],
  ] as const) {
    const size = await cold(browser, context, (page) => scriptBytes(page, world.url + path, text));
    report(`JavaScript at first load, gzipped: ${screen}`, `${Math.round(size / 1000)} kB`, "250 kB");
  }

  await world.run("longrun", "-home", world.home, "-run", goal.runId, "-events", String(events));
  const headOf = async ({ runId }: { runId: string }) =>
    (await world.api<Schema<"RunDetail">>("GET", `/runs/${runId}`)).lastEvent;
  const others = await Promise.all(
    Array.from({ length: streams }, (_, n) => world.task({ name: `Stream ${n}`, agent: "chatty" })),
  );
  const written = async () => (await Promise.all(others.map(headOf))).reduce((sum, seq) => sum + seq);
  for (const other of others) await expect.poll(() => headOf(other)).toBeGreaterThan(30);

  const [url, last] = [`${world.url}/goals/${goal.id}/log`, await headOf(goal)];
  const [before, since] = [await written(), Date.now()];
  const [long, floor, work]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    await cold(browser, context, async (page) => {
      const devtools = await page.context().newCDPSession(page);
      await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
      long.push(await openLog(page, url, last));
      const { metrics } = await devtools.send("Performance.getMetrics");
      work.push(1000 * (metrics.find(({ name }) => name === "ProcessTime")?.value ?? Number.NaN));
    });
    floor.push(
      await cold(browser, context, async (page) =>
        openLog(page, `${world.url}/goals/${short.id}/log`, await headOf(short)),
      ),
    );
  }
  const rate = Math.round((1000 * ((await written()) - before)) / (Date.now() - since));
  report(`Open a run of 200,000 events while 20 others stream (${rate} events a second)`, `${median(long)} ms`, "1 s");
  report("The floor: the same for a run of some 40 events", `${median(floor)} ms`);
  report("Processor time of the page's process, for the long run", `${median(work)} ms`);
  report("The machine's load average", String(loadavg()[0]));

  await openLog(page, url, last);
  const devtools = await context.newCDPSession(page);
  for (let seen = last; seen > last - 5000; ) {
    await page.getByRole("log", { name: "Events" }).evaluate((log) => log.scrollTo({ top: 0 }));
    seen = Number(await page.locator("[data-seq]").first().getAttribute("data-seq"));
  }
  await devtools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await devtools.send("Runtime.getHeapUsage");
  report(
    "The page after scrolling back through 5,000 events",
    `${Math.round(usedSize / 2 ** 20)} MiB of heap, ${await page.locator("[data-seq]").count()} rows`,
  );
});
