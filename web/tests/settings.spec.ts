import type { Schema } from "~/api/client";
import { button, expect, link, test } from "./support/test";

test("forms configure a project, keep its file's comments, and say what an agent can reach", async ({
  page,
  world,
}) => {
  await world.start();
  await world.api("PUT", "/projects/acme/yaml", "project: acme # ours\npolicy: {hosts: [api.example.com]}\n");
  await world.open(page, "/p/acme/settings/mcp");
  const dialog = page.getByRole("dialog");

  await button(page, "New MCP server").click();
  await dialog.getByLabel("Identifier").fill("desk");
  await dialog.getByLabel("URL").fill("desk.example.com");
  await dialog.getByLabel("Credential").fill("desk-token");
  await button(page, "Create MCP server").click();
  await expect(dialog.getByRole("alert")).toContainText("must be a URL");
  await dialog.getByLabel("URL").fill("https://desk.example.com/mcp");
  await button(page, "Create MCP server").click();
  await expect(page.getByText("Used by no agent")).toBeVisible();

  await page.keyboard.press("Control+k");
  await page.getByRole("textbox", { name: "Search" }).fill("go to agents");
  await expect(page.getByRole("menuitem")).toHaveAttribute("data-focused");
  await page.keyboard.press("Enter");
  await button(page, "New agent").click();
  await dialog.getByLabel("Identifier").fill("helper");
  await dialog.getByLabel("Prompt", { exact: true }).fill("Answer tickets.");
  await button(page, "Add to MCP servers").click();
  await dialog.getByLabel("Server", { exact: true }).fill("desk");
  await button(page, "Create agent").click();
  await link(page, "helper").click();
  await expect(page.getByRole("listitem").filter({ hasText: "desk" })).toBeVisible();
  await link(page, "Edit").click();
  await page.getByLabel("Prompt", { exact: true }).fill("Answer tickets kindly.");
  await button(page, "Save").click();
  await expect(page.getByText("What it can reach")).toBeVisible();
  await link(page, "History").click();
  await expect(page.getByText("+ Answer tickets kindly.")).toBeVisible();

  await page.goto(`${world.url}/p/acme/settings/secrets`);
  await expect(page.getByRole("listitem")).toContainText(["Used by helper"]);
  await button(page, "desk-token").click();
  await dialog.getByLabel("Value", { exact: true }).fill("made-up-desk-value");
  await button(page, "Save secret").click();
  await expect(page.getByText("encrypted, set")).toBeVisible();

  await link(page, "Policy").click();
  await button(page, "Remove api.example.com").click();
  await button(page, "Save").click();
  await expect(button(page, "Save")).toBeHidden();
  expect(
    (await world.api<Schema<"ProjectDetail">>("GET", "/projects/acme")).policy.hosts,
    "an emptied limit allows nothing",
  ).toEqual([]);

  await link(page, "agentos.yml").click();
  await expect(page.getByLabel("YAML")).toHaveValue(/# ours.*desk\.example\.com.*Answer tickets kindly/s);
  await page.getByLabel("YAML").fill("project: acme\nagents: {helper: {mpc: [desk]}}\n");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("mpc");
  await page.getByLabel("YAML").fill("project: acme\nname: Acme Tea\n");
  await button(page, "Preview changes").click();
  await expect(page.getByText("Removed agent helper")).toBeVisible();
  await button(page, "Save").click();
  await expect(button(page, "Project: Acme Tea")).toBeVisible();
});

test("the server's settings change at once, and a signed-out device loses its page", async ({ page, world }) => {
  await world.start();
  await world.open(page, "/p/default/settings/budgets");
  await page.getByLabel("For all projects").fill("42.5");
  await button(page, "Save").click();
  await expect(page.getByRole("navigation", { name: "Main" })).toContainText("of $42.50");

  await link(page, "Providers and prices").click();
  await button(page, "Add").click();
  await page.getByLabel("Model", { exact: true }).fill("house-model");
  await page.getByLabel("Input", { exact: true }).fill("0.5");
  await page.getByLabel("Output", { exact: true }).fill("2");
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: /house-model/ })).toContainText("$0.50");

  await link(page, "Appearance").click();
  await page.getByRole("radio", { name: "Dark" }).check();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(18, 19, 22)");

  const { items } = await world.api<Schema<"PageDevice">>("GET", "/devices");
  await world.api("DELETE", `/devices/${items?.[0]?.id}`);
  await expect(page.getByLabel("Pairing code")).toBeVisible();
});
