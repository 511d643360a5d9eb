import { join } from "node:path";
import type { Schema } from "~/api/client";
import { button, expect, link, test, violations } from "./support/test";

test("holds are placed and released, and a downloaded backup verifies", async ({ page, world }) => {
  await world.start();
  await world.declare({});
  const card = await world.api<Schema<"TaskState">>("POST", "/projects/acme/tasks", { name: "Look into it" });
  const place = async (reason: string) => {
    await page.getByLabel("Reason").fill(reason);
    await button(page, "Place hold").click();
    await expect(page.getByRole("listitem").filter({ hasText: reason })).toBeVisible();
  };

  await world.open(page, `/tasks/${card.id}`);
  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Place a legal hold…" }).click();
  await place("Incident 42");

  await page.goto(`${world.url}/p/acme/settings/retention`);
  await button(page, "Hold this project…").click();
  await place("Audit");
  const incident = page.getByRole("listitem").filter({ hasText: "Incident 42" });
  await incident.getByRole("button", { name: "Release…" }).click();
  await button(page, "Release hold").click();
  await expect(incident).toBeHidden();
  await page.reload(); // which drops what the closed dialogs announced
  await page.getByLabel("Show released holds").check();
  await expect(incident).toContainText("Released");
  expect(await violations(page)).toEqual([]);

  await link(page, "Backup").click();
  await expect(page.getByText("secrets/backups/key.txt")).toBeVisible();
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download").click()]);
  expect(download.suggestedFilename()).toMatch(/^agentos-.*\.zip$/);
  await download.saveAs(join(world.root, "backup.zip"));
  expect(await world.run("agentos", "backup", "verify", "backup.zip")).toContain("the key opens it. It has 1 run");
});
