import { test as base, expect, type Page } from "@playwright/test";
import axe from "axe-core";
import { World } from "./world";

export { expect };

export const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** test gives each test a world that is not started yet. It fails on an uncaught error or a breach of the content security policy. */
export const test = base.extend<{ world: World }>({
  world: async ({ page }, use) => {
    const [world, faults] = [new World(), [] as string[]];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      const ours = !message.location().url.includes("/preview");
      if (ours && message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    await use(world);
    await page.close();
    await world.end();
    expect(faults).toEqual([]);
  },
});

/** violations runs axe, on all of its rules or on some. An agent's own HTML, in a frame, is not the app's to answer for. */
export async function violations(page: Page, rules?: string[]) {
  if (await page.evaluate(() => !("axe" in window))) await page.evaluate(axe.source);
  const options: axe.RunOptions = { iframes: false, resultTypes: ["violations"], ...(rules && { runOnly: rules }) };
  const violations = await page.evaluate(
    async (options) => (await (window as unknown as { axe: typeof axe }).axe.run(options)).violations,
    options,
  );
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`),
  );
}

/** photograph saves the page in the folder that SCREENSHOTS names, if it does: light, dark and at a phone's size. */
export async function photograph(page: Page, name: string) {
  const [folder, desktop] = [process.env.SCREENSHOTS, page.viewportSize() ?? phone.viewport];
  if (!folder) return;
  const fullPage = !(await page.getByRole("dialog").count());
  for (const [look, colorScheme, viewport] of [
    ["dark", "dark", desktop],
    ["phone", "dark", phone.viewport],
    ["light", "light", desktop],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.screenshot({ path: `${folder}/${name}-${look}.png`, fullPage });
  }
}

export const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });
export const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true });
