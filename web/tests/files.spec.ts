import { readFileSync } from "node:fs";
import { button, expect, link, test } from "./support/test";

const at = (path: string) => `/projects/acme/files/content?path=${path}`;

test("a file is uploaded, edited and downloaded, and an edit never undoes another", async ({ page, world }) => {
  await world.start();
  await world.declare({});
  await world.open(page, "/p/acme/files");

  await button(page, "New folder").click();
  await page.getByLabel("Name").fill("wiki & more");
  await button(page, "Create").click();
  await expect(page.getByRole("heading", { name: "wiki & more" })).toBeVisible();
  await expect(button(page, "Upload")).toBeVisible();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "tone.md", mimeType: "text/markdown", buffer: Buffer.from("# Tone\r\n\r\nBe brief.\r\n") });
  await link(page, "tone.md").click();
  await expect(page.getByRole("heading", { name: "Tone", exact: true })).toBeVisible();

  await button(page, "Edit").click();
  await page.getByLabel("Content").fill("# Tone\n\nBe kind.\n");
  await page.keyboard.press("Control+Enter");
  await expect(button(page, "Edit")).toBeVisible();
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download").click()]);
  expect(readFileSync(await download.path(), "utf8")).toBe("# Tone\r\n\r\nBe kind.\r\n");

  const path = at(encodeURIComponent("/wiki & more/tone.md"));
  await button(page, "Edit").click();
  await page.getByLabel("Content").fill("Mine");
  await world.api("PUT", path, "Theirs");
  await expect(page.getByText(/^6 B/)).toBeVisible();
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("not the version");
  await expect(page.getByLabel("Content")).toHaveValue("Mine");
  expect(await world.api("GET", path)).toBe("Theirs");
});

test("what an agent wrote is shown, and neither runs nor loads anything", async ({ page, world }) => {
  await world.start();
  await world.declare({});
  const beacon = `${world.url}/healthz?leak`;
  const script = `<script>document.body.textContent = "It ran"</script><img src="${beacon}" onerror="document.title = 'It ran'">`;
  await world.api("PUT", at("/report.html"), `<!doctype html><body><h1>A report</h1>${script}`);
  await world.api(
    "PUT",
    at("/report.md"),
    `# A report\n\n![chart](${beacon}) [run](javascript:alert(1)) [read](https://example.com/)\n\n${script}`,
  );
  const answered: string[] = [];
  page.on("response", (response) => answered.push(response.url()));

  await world.open(page, "/p/acme/files?path=/report.md");
  await expect(page.getByText("[image: chart]")).toBeVisible();
  await expect(page.locator(".prose a")).toHaveText(["read"]);
  await expect(page.locator(".prose :is(img, script)")).toHaveCount(0);

  await page.goto(`${world.url}/p/acme/files?path=/report.html`);
  await expect(page.frameLocator("iframe").getByRole("heading")).toHaveText("A report");
  await page.goto(`${world.url}${await page.locator("iframe").getAttribute("src")}`);
  await expect(page.getByRole("heading")).toHaveText("A report");
  expect(await page.evaluate(() => origin)).toBe("null");
  expect(answered).not.toContain(beacon);
});
