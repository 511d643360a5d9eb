import type { Schema } from "~/api/client";
import { sections } from "~/settings/sections";
import { placesIn } from "~/shell/screens";
import { type Showcase, showcase } from "./support/showcase";
import { expect, phone, photograph, test, violations } from "./support/test";
import { visitor } from "./support/visit";

/** Every place and every section of Settings is visited, so a new one is covered without a line here. */
function screensOf(made: Showcase, question: string, proposal: string) {
  const goal = (name: keyof Showcase, tab = "") => `/goals/${made[name].id}${tab}`;
  return Object.entries({
    ...Object.fromEntries(placesIn("acme").map(({ label, href }) => [label.toLowerCase(), href])),
    ...Object.fromEntries(sections.map(({ id }) => [`settings-${id}`, `/p/acme/settings/${id}`])),
    ...Object.fromEntries(
      ["log", "timeline", "access", "spend", "artifacts"].map((tab) => [`goal-${tab}`, goal("proven", `/${tab}`)]),
    ),
    goal: goal("proven"),
    "goal-stopped": goal("stopped"),
    "goal-approval": goal("drafted"),
    "goal-doubted": goal("doubted"),
    "goal-changes": goal("doubted", "/changes"),
    "goal-planned": goal("planned"),
    "goal-plan": goal("planned", "/plan"),
    "goal-postmortem": goal("stopped", "/memory"),
    "memory-proposals": "/p/acme/memory/proposals",
    "memory-postmortems": "/p/acme/memory/postmortems",
    proposal: `/proposals/${proposal}`,
    "goal-new": "/p/acme/goals/new",
    "inbox-question": `/inbox/${question}`,
    task: `/tasks/${made.gated.id}`,
    "task-new": "/p/acme/board?new=task&agent=writer",
    "task-template": "/p/acme/board?new=task&template=compound-engineer-workflow",
    agent: "/p/acme/agents/support",
    "agent-edit": "/p/acme/agents/support/edit",
    "agent-sessions": "/p/acme/agents/builder/sessions",
    "agent-history": "/p/acme/agents/support/history",
    file: "/p/acme/files?path=/wiki/release-notes.md",
    trigger: "/p/acme/settings/triggers?name=release-published",
    automation: "/p/acme/settings/automations?name=monthly-notes",
    start: "/p/acme/start",
    "not-found": "/nowhere",
    "sign-in": "/signin",
  }).filter(([name]) => name.match(process.env.SCREENS ?? ""));
}

test.use({ serviceWorkers: "block" });

test("every screen shows real work, fits a phone, and passes axe in both themes", async ({ page, world }) => {
  test.setTimeout(1_200_000);
  const made = await showcase(world);
  const asking = await world.api<Schema<"TaskState">>("GET", `/tasks/${made.asking.id}`);
  const proposals = await world.api<{ items: Schema<"Lesson">[] }>("GET", "/projects/acme/proposals");
  const widening = proposals.items.find(({ edit }) => edit?.path?.[0] === "agents");
  await world.open(page, "/p/acme/overview");
  const visit = visitor(page);
  const desktop = page.viewportSize() ?? phone.viewport;

  for (const [name, path] of screensOf(made, asking.run.question?.id ?? "", widening?.id ?? "")) {
    await page.setViewportSize(desktop);
    await page.emulateMedia({ colorScheme: "light" });
    await visit(path);
    await expect.soft(page.getByRole("alert"), name).toHaveCount(0, { timeout: 1 });
    expect.soft(await violations(page), name).toEqual([]);
    if (name === "settings-triggers")
      await expect.soft(page.getByRole("listitem").filter({ hasText: "release-published" })).toContainText("Refused");
    await photograph(page, name);

    await page.emulateMedia({ colorScheme: "dark" });

    await page.setViewportSize(phone.viewport);
    expect
      .soft(
        await violations(page, ["color-contrast", "button-name", "link-name", "scrollable-region-focusable"]),
        `${name}, dark, on a phone`,
      )
      .toEqual([]);
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), `the width of ${name}`)
      .toBe(phone.viewport.width);
  }
});
