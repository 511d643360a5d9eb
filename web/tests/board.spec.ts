import type { Page } from "@playwright/test";
import { button, expect, link, test } from "./support/test";
import { shellAgent } from "./support/world";

const column = (page: Page, name: string) => page.getByRole("grid", { name });
const card = (page: Page, lane: string, name: string) => column(page, lane).getByRole("row", { name });

const writer = shellAgent(String.raw`draft=First; grep -q 'Mention the price' "$AGENTOS_PROMPT_FILE" && draft=Second
tool task_attach "{\"name\":\"post.md\",\"content\":\"$draft draft\"}" >/dev/null`);

test("a gated card waits in review, goes back with comments, and is done only by the operator", async ({
  page,
  world,
}) => {
  await world.start();
  await world.declare({ agents: { writer: { command: writer } } });
  await world.open(page, "/p/acme/board");

  await page.keyboard.press("c");
  await page.getByLabel("Title").fill("Announce the release");
  await page.getByLabel("Assignee").selectOption("writer");
  await page.getByLabel("Approval gate").check();
  await button(page, "Create task").click();

  await card(page, "Review", "Announce the release").click();
  await expect(page.getByText("First draft")).toBeVisible();
  await page.getByRole("radio", { name: "Send back with instructions" }).check();
  await page.getByLabel("In your own words").fill("Mention the price");
  await button(page, "Send answer").click();
  await expect(page.getByText("Second draft")).toBeVisible();

  await page.keyboard.press("Escape");
  await link(page, "Board").first().click();
  await card(page, "Review", "Announce the release").dragTo(column(page, "Done"));
  await expect(card(page, "Done", "Announce the release")).toBeVisible();
  await expect(link(page, "Inbox")).toBeVisible();
});

test("cards move by keyboard, a refused move says why, and a template makes its cards", async ({ page, world }) => {
  await world.start();
  const steps = [
    { name: "Pick {{topic}}", agent: "human" },
    { name: "Write on {{topic}}", agent: "writer" },
  ];
  await world.declare({
    agents: { writer: { command: writer } },
    templates: { post: { variables: ["topic"], steps } },
  });
  await world.task({ name: "Call the bank" });
  await world.open(page, "/p/acme/board");

  await card(page, "To do", "Call the bank").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await expect(column(page, "Doing")).toHaveAttribute("data-drop-target");
  await page.keyboard.press("Enter");
  await expect(card(page, "Doing", "Call the bank")).toBeVisible();

  await button(page, "New task").click();
  await page.getByLabel("Title").fill("Weekly digest");
  await page.getByLabel("Assignee").selectOption("writer");
  await page.getByLabel("Run", { exact: true }).selectOption("cron");
  await page.getByLabel("Cron line").fill("0 9 31 2 *");
  await button(page, "Create task").click();
  await expect(page.getByRole("alert")).toBeVisible();
  await page.getByLabel("Cron line").fill("0 9 1 1 *");
  await expect(page.getByText(/Next, in your time: Jan 1/)).toBeVisible();
  await button(page, "Create task").click();
  await button(page, "Actions for Weekly digest").click();
  await page.getByRole("menuitem", { name: "Move to Review" }).click();
  await expect(button(page, "Dismiss")).toBeVisible();
  await expect(card(page, "To do", "Weekly digest")).toContainText("At 09:00");

  await button(page, "New task").click();
  await page.getByLabel("Template").selectOption("post");
  await page.getByLabel("Topic").fill("tea");
  await button(page, "Start the chain").click();
  await expect(card(page, "To do", "Write on tea")).toContainText("Step 2");
  await card(page, "To do", "Write on tea").click();
  await button(page, "Edit").click();
  await page.getByLabel("Description").fill("Mention the price.");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(page.getByText("Mention the price.")).toBeVisible();
});
