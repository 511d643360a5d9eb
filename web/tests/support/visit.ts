import { expect, type Page } from "@playwright/test";

/** visitor returns a function that moves within the app, as a link does, and waits until nothing is loading. */
export function visitor(page: Page) {
  const loading = new Set<object>();
  page.on("request", (request) => !request.url().includes("/stream") && loading.add(request));
  page.on("requestfinished", (request) => loading.delete(request));
  page.on("requestfailed", (request) => loading.delete(request));
  return async (path: string) => {
    await page.evaluate((path) => history.pushState({}, "", path), path);
    await expect(async () => {
      await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))));
      expect([loading.size, await page.locator("[aria-busy]").count()]).toEqual([0, 0]);
    }).toPass({ intervals: [10] });
  };
}
