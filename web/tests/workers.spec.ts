import { expect, test, violations } from "./support/test";

test("a worker is added, seen to come and to go", async ({ page, world }) => {
  await world.start();
  await world.open(page, "/p/default/settings/targets");
  await expect(page.getByText("No worker yet.")).toBeVisible();
  await page.getByRole("button", { name: "New worker" }).click();
  await page.getByLabel("Name").fill("Not plain");
  await page.getByRole("button", { name: "Create its token" }).click();
  await expect(page.getByRole("alert")).toContainText("lower-case");
  await page.getByLabel("Name").fill("box");
  await page.getByRole("button", { name: "Create its token" }).click();
  const command = await page.getByText("AGENTOS_TOKEN=").innerText();
  const [, token = "", url = ""] = /=(\S+) agentos worker (\S+)/.exec(command) ?? [];
  await page.reload();
  const row = page.getByRole("listitem").filter({ hasText: /^box/ });
  await expect(row).toContainText("never been linked");

  const stop = world.worker(token, url, "--capacity", "2", "--label", "gpu", "--region", "eu", "--price", "0.12");
  for (const fact of ["Ready", "0 of 2 running", "eu ·", "gpu", "$0.12 an hour"]) await expect(row).toContainText(fact);
  expect(await violations(page)).toEqual([]);
  await stop();
  await expect(row).toContainText("Last seen");
});
