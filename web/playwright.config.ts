import { defineConfig } from "@playwright/test";

export default defineConfig({
  globalSetup: "./tests/support/build.ts",
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // These only keep a broken test from hanging.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  use: {
    launchOptions: { executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" },
    viewport: { width: 1280, height: 800 },
    locale: "en-US",
    timezoneId: "UTC",
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
  },
  projects: [
    { name: "tests", testDir: "tests" },
    { name: "bench", testDir: "bench" },
  ],
});
