import { join } from "node:path";
import { check, mendRounding, rounding, shop } from "./support/shop";
import { button, expect, link, phone, test } from "./support/test";
import { key } from "./support/world";

test("a first visit leads from nothing to a proof that verifies", async ({ page, world }) => {
  await world.script(mendRounding);
  await world.start();
  await world.open(page);

  await page.getByLabel("API key").fill(key);
  await page.getByText("Another address").click();
  await page.getByLabel("Base URL").fill(world.providerUrl);
  await button(page, "Save key").click();
  await page.getByLabel("Path or URL").fill(join(world.root, "nowhere"));
  await button(page, "Add repository").click();
  await expect(page.getByRole("alert")).toContainText("nowhere");
  await page.getByLabel("Path or URL").fill(world.repo("shop", shop));
  await button(page, "Add repository").click();
  await link(page, "New goal").click();

  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "spec.md", mimeType: "text/markdown", buffer: Buffer.from(rounding) });
  await expect(page.getByLabel("Outcome")).toHaveValue(rounding);
  await page.getByLabel("Checks").fill(check);
  await button(page, "Dry run").click();
  await expect(page.getByRole("dialog")).toContainText("Route for builder");
  await button(page, "Close").click();
  await button(page, "Start goal").click();
  await expect(page.getByText("Proven", { exact: true })).toBeVisible({ timeout: 180_000 });
  await expect(page.getByText("It took 2 attempts")).toBeVisible();
  await expect(page.getByText("test_discount_rounds_half_up")).toBeVisible();
  await expect(page.getByRole("img", { name: /^Spend over time/ })).toBeVisible();

  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download the proof").click()]);
  await download.saveAs(join(world.root, "proof.tar"));
  expect(await world.run("agentos", "verify", "proof.tar")).toContain(rounding);

  await link(page, "Timeline").click();
  await expect(page.getByText("52 != 53").first()).toBeVisible();
  await link(page, "Attempt 2").click();
  await expect(page.getByRole("log", { name: "Events" })).toContainText(`$ ${check}`);
  await expect(page.getByRole("log", { name: "Events" })).toContainText("- return round(cents * percent / 100)");
  await expect(page.getByRole("log", { name: "Events" })).not.toContainText("old_string");

  await link(page, "Costs").click();
  await expect(page.getByRole("row", { name: /^builder/ }).getByRole("cell")).toContainText(["builder", "2", "50%"]);
});

test("a line comment reaches the agent, and a changed test stands out", async ({ page, world }) => {
  await world.start();
  await world.declare({});
  const repo = world.repo("app", { "answer.txt": "41\n", "tests/answer_test.sh": "grep -qx 42 answer.txt\n" });
  const command = `if grep -q 'Keep this test' "$AGENTOS_PROMPT_FILE"; then echo 'grep -qx 42 answer.txt' >tests/answer_test.sh; echo 42 >answer.txt
    else echo true >tests/answer_test.sh; fi`;
  const goal = await world.goal({
    objective: "Find the answer",
    repo,
    command,
    checks: ["sh tests/answer_test.sh"],
    approve: true,
  });
  await world.reaches(goal, "blocked");
  await world.open(page, `/goals/${goal.id}/changes`);

  await expect(page.getByRole("article", { name: "tests/answer_test.sh" })).toContainText("Protected");
  await button(page, "Comment on removed line 1").click();
  await page.getByRole("textbox", { name: "Comment" }).fill("Keep this test as it was.");
  await button(page, "Add to review").click();
  await page.reload();
  await button(page, "Send 1 comment").click();
  await button(page, "Send to the agent").click();

  await link(page, "Review the changes").click();
  await expect(page.getByRole("article")).toHaveAccessibleName("answer.txt");
  await expect(page.getByRole("article")).not.toContainText("Protected");
});

test.describe("on a phone", () => {
  test.use(phone);

  test("bounds are edited and approved, a stop explains itself, and a waiver is labelled", async ({ page, world }) => {
    await world.start();
    await world.declare({});
    const repo = world.repo("app", { "answer.txt": "41\n" });
    const goal = await world.goal({
      objective: "Find the answer",
      repo,
      command: "echo 42 >answer.txt",
      checks: ["grep -qx 42 answer.txt"],
    });
    await world.open(page, `/goals/${goal.id}`);

    await button(page, "Add a criterion").tap();
    const added = page.getByRole("group", { name: "Criterion 2" });
    await added.getByLabel("Statement").fill("Staging answers");
    await button(page, "Approve and start").tap();
    await expect(page.getByRole("alert")).toContainText("command");
    await added.getByRole("textbox", { name: "Command" }).fill("echo 'staging is down'; false");
    await page.getByLabel("Allowed hosts").fill("staging.example.com");
    await page.getByLabel("Spend cap ($)").fill("3");
    await page.getByLabel("Failed attempts").fill("1");
    await button(page, "Approve and start").tap();

    await expect(page.getByText("Stopped, because it got no further")).toBeInViewport();
    await expect(page.locator("pre", { hasText: "staging is down" }).first()).toBeInViewport();
    await expect(page.getByText("of $3.00")).toBeVisible();
    await button(page, "Waive…").tap();
    await page.getByLabel("Reason").fill("Staging is being moved");
    await button(page, "Waive").tap();
    await button(page, "Resume").tap();
    await page.getByLabel("Spend cap ($)").fill("4");
    await page.getByRole("dialog").getByRole("button", { name: "Resume" }).tap();

    await expect(page.getByText("Completed, partly on judgement")).toBeVisible();
    await expect(page.getByText("of $4.00")).toBeVisible();
    await link(page, "Access").tap();
    await expect(page.getByText("staging.example.com")).toBeVisible();
  });
});
