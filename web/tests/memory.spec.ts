import type { Page } from "@playwright/test";
import { button, expect, link, phone, test, violations } from "./support/test";
import { callTool, shellAgent } from "./support/world";

const findings = {
  causes: [{ kind: "evidence", text: "No check looks at what else the change leaves behind." }],
  facts: [{ text: "Scratch files go in /tmp, and never in the checkout.", subject: "scratch files" }],
  criteria: [{ name: "no-debris", command: "test ! -e debug.log", reason: "It fails on this result." }],
  changes: [{ path: ["agents", "builder", "environment"], value: "open", reason: "It might look things up." }],
};

/** looksRight holds the page to axe, and to the width of a phone, in both themes. */
async function looksRight(page: Page, name: string) {
  const desktop = page.viewportSize() ?? phone.viewport;
  for (const [colorScheme, viewport] of [
    ["dark", phone.viewport],
    ["light", desktop],
  ] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize(viewport);
    await expect.poll(() => violations(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(viewport.width);
    await page.screenshot({ path: test.info().outputPath(`${name}-${colorScheme}.png`) });
  }
}

test("a wrong result leads to proposals, which are tried, approved and settled against a decision", async ({
  page,
  world,
}) => {
  await world.start();
  await world.declare({
    repos: { app: world.repo("app", { "answer.txt": "41\n" }) },
    agents: { postmortem: { command: shellAgent(callTool("postmortem_submit", findings)) } },
  });
  const decision = "Keep <b>scratch</b> files beside the code.";
  await world.open(page, "/p/acme/memory");
  await button(page, "New entry").click();
  await page.getByLabel("Text").fill(decision);
  await page.getByLabel("Subject").fill("Scratch files");
  await page.getByLabel("It is a decision").check();
  await button(page, "Add entry").click();
  await expect(button(page, decision)).toBeVisible();

  const goal = await world.goal({
    objective: "Find the answer",
    repo: "app",
    command: "echo 42 >answer.txt; echo x >debug.log",
    checks: ["grep -qx 42 answer.txt"],
    approve: true,
  });
  await world.reaches(goal, "completed");
  await page.goto(`${world.url}/goals/${goal.id}/memory`);
  await expect(button(page, decision)).toBeVisible();
  await button(page, "Mark wrong…").click();
  await page.getByLabel("What is wrong").fill("It left debug.log behind.");
  await button(page, "Mark wrong").click();
  await expect(page.getByRole("listitem").filter({ hasText: findings.causes[0]?.text })).toContainText("Evidence");
  await expect(link(page, "criteria.no-debris")).toBeVisible();
  await looksRight(page, "postmortem");

  await link(page, "criteria.no-debris").click();
  await button(page, "Try it").click();
  await expect(page.getByText("It rejects the recorded result.")).toBeVisible();
  await button(page, "Accept").click();
  await expect(button(page, "Revert")).toBeDisabled();
  expect(await world.api("GET", "/projects/acme/yaml")).toContain("no-debris");

  await link(page, "Proposals").click();
  await link(page, "agents.builder.environment").click();
  await expect(page.getByText("the agent builder may now reach every public address")).toBeVisible();
  await expect(button(page, "Accept")).toBeDisabled();
  await looksRight(page, "widening");
  await page.getByLabel("I approve exactly this").check();
  await button(page, "Accept").click();
  await expect(button(page, "Revert")).toBeVisible();

  await link(page, "Proposals").click();
  await link(page, /^Scratch files go/).click();
  await expect(button(page, "Accept")).toBeDisabled();
  await page.getByRole("radio", { name: "Retire what it contradicts" }).check();
  await button(page, "Accept").click();
  await expect(button(page, "Revert")).toBeVisible();

  await page.goto(`${world.url}/p/acme/memory`);
  await expect(page.locator("[data-row]")).toHaveText([/^Scratch files go/, /usually takes/]);
  await looksRight(page, "entries");
  await page.getByRole("searchbox").fill("checkouts");
  await expect(page.locator("[data-row]")).toHaveText([/^Scratch files go/]);
});
