import { test } from "@playwright/test";
import { sections } from "~/settings/sections";
import { placesIn } from "~/shell/screens";
import { visitor } from "../tests/support/visit";

/** The benchmark in Go runs this against its own server, with a link that signs in and the ids of a goal and a task. */
const { LINK: link = "", GOAL: goal, TASK: task } = process.env;

const paths = {
  ...Object.fromEntries(placesIn("default").map(({ label, href }) => [label.toLowerCase(), href])),
  ...Object.fromEntries(sections.map(({ id }) => [`settings, ${id}`, `/p/default/settings/${id}`])),
  ...Object.fromEntries(
    ["", "changes", "log", "timeline", "access", "memory", "spend", "artifacts"].map((tab) => [
      `a goal ${tab}`,
      `/goals/${goal}/${tab}`,
    ]),
  ),
  "a task": `/tasks/${task}`,
  "an agent": "/p/default/agents/busy",
  "a new goal": "/p/default/goals/new",
};

test.use({ serviceWorkers: "block" });

test("the first visit of each screen, until nothing is loading", async ({ page }) => {
  await page.goto(`${link}&next=/nowhere`);
  await page.locator("#main h1").waitFor();
  const visit = visitor(page);
  for (const [name, path] of Object.entries(paths)) {
    const began = performance.now();
    await visit(path);
    console.log(`screen\t${name}\t${Math.round(performance.now() - began)}ms`);
  }
});
