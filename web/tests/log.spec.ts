import type { Page } from "@playwright/test";
import type { Schema } from "~/api/client";
import { button, expect, test } from "./support/test";
import { callTool, shellAgent } from "./support/world";

const shownSeqs = (page: Page) =>
  page.locator("[data-seq]").evaluateAll((rows) => rows.map((row) => Number(row.getAttribute("data-seq"))));
const isGapless = (seqs: number[]) => seqs.length > 0 && seqs.every((seq, index) => seq === (seqs[0] ?? 0) + index);

test("a long log keeps few rows, scrolls either way without a gap, and replays", async ({ page, world }) => {
  await world.start();
  await world.declare({ agents: { quiet: { command: "true" } } });
  const task = await world.task({ name: "Long", agent: "quiet" });
  await world.reaches(task, "completed");
  await world.run("longrun", "-home", world.home, "-run", task.runId, "-events", "6000");
  const { lastEvent } = await world.api<Schema<"RunDetail">>("GET", `/runs/${task.runId}`);
  await world.open(page, `/runs/${task.runId}/log?everything=1`);
  await expect(page.locator(`[data-seq="${lastEvent}"]`)).toBeInViewport();

  const scrollUntil = (top: number, reached: (seqs: number[]) => boolean) =>
    expect(async () => {
      await page.getByRole("log", { name: "Events" }).evaluate((log, top) => log.scrollTo({ top }), top);
      const seqs = await shownSeqs(page);
      expect.soft(isGapless(seqs) && seqs.length < 100, seqs.join()).toBe(true);
      expect(reached(seqs)).toBe(true);
    }).toPass({ intervals: [50] });
  // Far enough back for the end to have left memory.
  await scrollUntil(0, ([first = 0]) => first < lastEvent - 2500);
  await scrollUntil(1e9, (seqs) => seqs.includes(lastEvent));

  await page.getByLabel("Position in the log").fill("3000");
  await expect(page.locator("[data-seq]").last()).toHaveAttribute("data-seq", "3000");
  await page.reload();
  await expect(page.locator('[data-seq="3000"]')).toBeInViewport();
  await button(page, "Replay").click();
  await expect(page.locator('[data-seq="3003"]')).toBeInViewport();
  await button(page, "Latest").click();
  await expect(page.locator(`[data-seq="${lastEvent}"]`)).toBeInViewport();
});

test("a live log loses and repeats nothing across a broken connection, and its agent can be steered", async ({
  page,
  context,
  world,
}) => {
  await world.start();
  const echo = shellAgent(
    `echo started; for word in alpha beta gamma; do until ${callTool("inbox_read", {})} | grep -q $word; do sleep 0.5; done; echo "heard $word"; done`,
  );
  await world.declare({ agents: { echo: { command: echo } } });
  const task = await world.task({ name: "Listen", agent: "echo" });
  await world.open(page, `/tasks/${task.id}/log?everything=1`);
  const log = page.getByRole("log", { name: "Events" });

  await page.getByLabel("Message the agent").fill("alpha");
  await page.keyboard.press("Enter");
  await expect(log).toContainText("heard alpha");

  await context.setOffline(true);
  await expect(page.getByText("Offline.")).toBeVisible();
  await world.api("POST", `/tasks/${task.id}/messages`, { text: "beta" });
  await expect
    .poll(async () => JSON.stringify(await world.api("GET", `/runs/${task.runId}/events?type=output`)))
    .toContain("heard beta");
  await context.setOffline(false);
  await expect(log).toContainText("heard beta");
  expect(isGapless(await shownSeqs(page))).toBe(true);

  await button(page, "Pause").click();
  await button(page, "Resume").click();
  await expect(button(page, "Pause")).toBeVisible();
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Cancel…" }).click();
  await button(page, "Cancel it").click();
  await world.reaches(task, "cancelled");
});
