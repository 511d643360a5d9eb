import type { Schema } from "~/api/client";
import { expect, link, photograph, test, violations } from "./support/test";

const pull: Schema<"PullRequest"> = {
  repo: "acme/app",
  number: 12,
  url: "https://github.example/acme/app/pull/12",
  state: "open",
  head: "c0ffee",
  rounds: 2,
  ci: { commit: "c0ffee", verdict: "failed", summary: "failed: lint" },
};

test("approval tells of the push, and a pull request shows on goals and cards", async ({ page, world }) => {
  await world.start();
  const repo = world.repo("app", { "a.txt": "" });
  await world.declare({ repos: { app: { url: `file://${repo}`, push: true } } });
  const request = { objective: "Add b", repo: "app", command: "touch b", checks: ["test -e b"] };
  const waiting = await world.goal(request);
  const goal = await world.goal({ ...request, approve: true });
  await world.reaches(goal, "completed");
  await world.task({ name: "A card" });

  await world.open(page, `/goals/${waiting.id}`);
  await expect(page.getByText("CI will run the agent’s code with its secrets")).toBeVisible();
  expect(await violations(page)).toEqual([]);

  // The loop that leads to this state is tested in e2e/. Here the server's answers only gain it.
  await page.route(/\/api\/v1\/.*(goals|tasks)(\/[\w-]+)?(\?|$)/, async (route) => {
    const json = await (await route.fetch()).json();
    for (const subject of json.items ?? [json]) subject.pullRequest = pull;
    await route.fulfill({ json });
  });
  for (const [name, path] of Object.entries({
    goals: "/p/acme/goals",
    board: "/p/acme/board",
    goal: `/goals/${goal.id}`,
  })) {
    await page.goto(world.url + path);
    await expect(page.getByText("#12 fails CI").first()).toBeVisible();
    expect(await violations(page)).toEqual([]);
    await photograph(page, `pull-${name}`);
  }
  await expect(link(page, "acme/app#12")).toHaveAttribute("href", pull.url);
  await expect(link(page, "View the pull request")).toHaveAttribute("href", pull.url);
});
