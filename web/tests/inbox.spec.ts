import { question } from "./support/shop";
import { button, expect, link, phone, test } from "./support/test";
import { callTool, shellAgent } from "./support/world";

test.use(phone);

test("a phone pairs by code and answers a radio question, and the agent resumes with that answer", async ({
  page,
  world,
}) => {
  await world.start();
  const minor = { ...question, question: "Tabs or spaces?", severity: "low" };
  await world.declare({
    agents: {
      urgent: { command: shellAgent(callTool("inbox_ask", question)) },
      idle: { command: shellAgent(callTool("inbox_ask", minor)) },
    },
  });

  await page.goto(`${world.url}/inbox`);
  await page.getByLabel("Pairing code").fill("AAAA-AAAA");
  await button(page, "Sign in").tap();
  await expect(page.getByRole("alert")).toBeVisible();
  await page.getByLabel("Pairing code").fill((await world.invite()).code.toLowerCase());
  await button(page, "Sign in").tap();
  await expect(page.getByText("Nothing needs you")).toBeVisible();

  const task = await world.task({ name: "Reconcile the orders", agent: "urgent" });
  await expect(link(page, question.question)).toBeVisible();
  await world.task({ name: "Tidy up", agent: "idle" });
  await expect(page.locator("[data-row]")).toHaveText([question.question, minor.question]);

  await link(page, question.question).tap();
  for (const part of [question.evidence, question.recommendation, question.default])
    await expect(page.getByText(part)).toBeVisible();
  await expect(button(page, "Send answer")).toBeDisabled();
  await page.getByRole("radio", { name: "Recalculate only this month" }).tap();
  await button(page, "Send answer").tap();

  await expect(page.locator("[data-row]")).toHaveText([minor.question]);
  await world.reaches(task, "completed");
  await page.goto(`${world.url}/tasks/${task.id}/log`);
  await expect(page.getByRole("log", { name: "Events" })).toContainText(
    "The operator chose: Recalculate only this month",
  );
});

test("the installed app opens with no server, recovers by itself, and shows a push", async ({
  page,
  context,
  world,
}) => {
  await world.start();
  await context.grantPermissions(["notifications"]);
  await world.open(page, "/inbox");
  const devtools = await context.newCDPSession(page);
  expect(JSON.parse((await devtools.send("Page.getAppManifest")).data ?? "")).toMatchObject({
    start_url: "/inbox",
    display: "standalone",
  });
  await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");

  await world.halt();
  await expect(page.getByText("Offline.")).toBeVisible();
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("The server cannot be reached");
  await world.start();
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await expect(page.getByText("Offline.")).toBeHidden();

  const registered = new Promise<string>((found) =>
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations }) => registrations[0] && found(registrations[0].registrationId),
    ),
  );
  await devtools.send("ServiceWorker.enable");
  const push = { title: "Reconcile the orders", body: "It needs you", url: "/inbox/q-1", tag: "q-1" };
  const message = { origin: world.url, registrationId: await registered, data: JSON.stringify(push) };
  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title, body, tag, data }) => ({
        title,
        body,
        tag,
        ...data,
      })),
    );
  // Chromium now and then does not list one that it was sent. A repeat has the same tag, and so replaces it.
  const shownOrSent = async () => {
    const found = await shown();
    if (found.length === 0) await devtools.send("ServiceWorker.deliverPushMessage", message);
    return found;
  };
  await expect.poll(shownOrSent, { intervals: [500] }).toEqual([push]);
});

test("an agent's question cannot turn its text around, or become markup", async ({ page, world }) => {
  await world.start();
  const text = (part: string) => `${part} <b>gpj\u202e.exe`;
  const asked = {
    ...question,
    question: text("Question"),
    evidence: text("Evidence"),
    recommendation: text("Advice"),
    alternatives: [text("Choice")],
    default: text("Default"),
  };
  await world.declare({ agents: { asking: { command: shellAgent(callTool("inbox_ask", asked)) } } });
  await world.task({ name: "Ask", agent: "asking" });
  await world.open(page, "/inbox");
  await page.locator("[data-row]").tap();
  for (const part of ["Question", "Evidence", "Advice", "Choice", "Default"]) {
    await expect(page.getByRole("main")).toContainText(`${part} <b>gpj<U+202E>.exe`);
  }
  await expect(page.locator("body")).not.toContainText("\u202e");
});
