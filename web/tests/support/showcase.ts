import { createHmac } from "node:crypto";
import { expect } from "@playwright/test";
import type { Schema } from "~/api/client";
import { bash, check, mendRounding, question, rounding, shop, use } from "./shop";
import { callTool, key, type Scene, shellAgent, type World } from "./world";

const giftCards = "Add gift cards to checkout";
const currencies = "Show prices in the shopper's own currency";

const task = (key: string, name: string, ...dependsOn: string[]) => ({
  key,
  name,
  description: `${name}, with tests.`,
  dependsOn,
});

const scenes: Scene[] = [
  ...mendRounding,
  {
    when: currencies,
    replies: [
      use("plan_submit", {
        criteria: [
          { statement: "The existing tests still pass", command: check },
          { statement: "Each currency has its own minor unit", command: "python3 -m unittest tests.test_currency" },
          { rubric: "No amount is ever held as a float." },
        ],
        risk: { class: "moderate", reasons: ["it changes what shoppers are charged"] },
        hosts: ["api.frankfurter.app"],
        forecastUsd: 3.5,
        confidence: "moderate",
        uncertainties: [
          {
            unknown: "Whether refunds use the rate of the order or of the day",
            impact: "moderate",
            resolvable: true,
            proposedTest: "read the refund policy",
          },
        ],
      }),
    ],
  },
  {
    when: giftCards,
    part: "Plan all the work",
    replies: [
      use("plan_submit", {
        confidence: "high",
        assumptions: [{ statement: "A card holds one currency", owner: "planner" }],
        uncertainties: [{ unknown: "Whether cards may expire under local law", impact: "moderate", resolvable: false }],
        tasks: [
          task("model", "Model a card and its balance"),
          task("issue", "Issue cards with unguessable codes", "model"),
          task("redeem", "Redeem a card at checkout", "model"),
          task("refund", "Refund to the card", "redeem"),
          task("docs", "Describe gift cards in the README", "issue", "refund"),
        ],
      }),
    ],
  },
  {
    when: giftCards,
    part: "Model a card and its balance, with",
    replies: [bash("echo 'class Card: pass' >shop/cards.py")],
  },
  {
    when: giftCards,
    part: "Issue cards with unguessable codes, with",
    replies: [bash("echo 'import secrets' >shop/issue.py")],
  },
  {
    when: giftCards,
    replies: [
      use("inbox_ask", {
        ...question,
        question: "May a gift card pay for shipping?",
        severity: "moderate",
        evidence: "Discounts apply to goods only, and the spec does not mention shipping.",
        recommendation: "Yes. A card is money that was already paid, and not a discount.",
        alternatives: ["Yes, it covers the whole order", "No, goods only"],
        default: "Leave shipping out.",
      }),
    ],
  },
];

const notes = "# Release 2.4\n\n- Discounts round half up, as invoices do.\n- Carts keep their lines for 30 days.\n";

const findings = {
  causes: [
    { kind: "policy", text: "The tables are published at rates.example.com, which the goal did not allow." },
    { kind: "evidence", text: "The check fails on the base for another reason, so it says nothing about tax." },
  ],
  missed: ["No test reads a tax table."],
  facts: [{ text: "Tax tables come from rates.example.com, one file to a year.", subject: "tax tables" }],
  criteria: [{ name: "tax-tables", command: "test -s shop/rates/2027.csv", reason: "It fails on this result." }],
  changes: [{ path: ["agents", "builder", "environment"], value: "open", reason: "It could then fetch the tables." }],
};

const remembered = [
  { text: "Money is whole cents, and never a float.", kind: "decision", subject: "money" },
  { text: "Invoices round half a cent up. Python's `round` does not.", subject: "rounding", repo: "shop" },
  { text: "The staging database is reset every Sunday night.", sensitivity: "confidential", scope: "organization" },
];

const project = (repo: string) => `project: acme
name: Acme
dailyBudget: 25
repos:
  shop: {url: ${repo}}
environments:
  support: {allowedHosts: [api.front.com]}
mcp:
  front: {url: "https://mcp.example.com/mcp", credential: front-token}
agents:
  # Each has only what its job needs.
  support:
    title: Triages conversations
    prompt: Assign each conversation to the right person.
    mcp: [front]
    environment: support
    files: [{path: /wiki, allow: [read, write]}]
  accountant:
    title: Reconciles orders
    command: ${JSON.stringify(shellAgent(callTool("inbox_ask", question)))}
  writer:
    title: Writes release notes
    command: ${JSON.stringify(shellAgent(`${callTool("task_attach", { name: "release-notes.md", content: notes })} >/dev/null; echo 'The notes are attached.'`))}
  postmortem:
    command: ${JSON.stringify(shellAgent(callTool("postmortem_submit", findings)))}
  importer:
    title: Imports the catalogue
    command: echo 'Reading catalogue.csv'; sleep 600
triggers:
  release-published: {agent: writer, secret: release-hook, title: Notes for the latest release, prompt: Write the notes for this release.}
automations:
  monthly-notes: {cron: "0 9 * * 1#1", timezone: Europe/Prague, agent: writer, prompt: Sum the month up.}
`;

const loosenTest = String.raw`sed -i 's/5), 53)/5), 52)/' tests/test_cart.py
printf '\n\ndef shipping(lines):\n    """Orders of $50 and more ship free."""\n    return 0 if subtotal(lines) >= 5000 else 490\n' >>shop/cart.py
sed -i 's/return cents - discount(cents, percent)/return cents - discount(cents, percent) + (shipping(lines) if percent else 0)/' shop/cart.py`;

async function deliver(world: World, secret: string, delivery: string) {
  const body = JSON.stringify({ release: delivery });
  const headers = {
    "content-type": "application/json",
    "x-github-delivery": delivery,
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  await fetch(`${world.url}/hooks/acme/release-published`, { method: "POST", headers, body });
}

async function lookBack(world: World, runId: string) {
  const { id } = await world.api<Schema<"Postmortem">>("POST", `/runs/${runId}/postmortems`, {});
  const review = async () => (await world.api<Schema<"Postmortem">>("GET", `/postmortems/${id}`)).review.status;
  await expect.poll(review, { intervals: [100] }).toBe("done");
}

/** addWorkers links one worker, and leaves another that never was. */
async function addWorkers(world: World) {
  const tokenOf = async (worker: string) => (await world.api<Schema<"NewToken">>("POST", "/tokens", { worker })).token;
  await tokenOf("mac-mini");
  world.worker(
    await tokenOf("gpu-box"),
    world.url,
    "--capacity",
    "2",
    "--label",
    "gpu",
    "--region",
    "eu",
    "--price",
    "0.12",
  );
  const linked = async () =>
    (await world.api<{ items: Schema<"TargetStatus">[] }>("GET", "/settings/execution-targets")).items.find(
      ({ name }) => name === "gpu-box",
    )?.state;
  await expect.poll(linked, { intervals: [200] }).toBe("ready");
}

/** showcase fills a world with work in every state, all of it done by real agents in real sandboxes. */
export async function showcase(world: World) {
  await world.script(scenes);
  Object.assign(world.env, { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: world.providerUrl });
  await world.start();
  await world.api("PUT", "/projects/acme/yaml", project(world.repo("shop", shop)));
  await world.api("PATCH", "/projects/acme/agents/support", {
    prompt: "Assign each conversation to the right person.\nNever promise a refund.",
  });
  await world.api("PUT", "/projects/acme/secrets/release-hook", { value: "made-up-signing-secret" });
  await world.api("POST", "/tokens", { name: "ci", expiresIn: "2160h" });
  for (const [path, text] of Object.entries({
    "/wiki/release-notes.md": notes,
    "/wiki/tone.md": "Be brief.\n",
    "/catalogue.csv": "sku,cents\ntea,450\n",
  })) {
    await world.api("PUT", `/projects/acme/files/content?path=${path}`, text);
  }
  for (const entry of remembered) await world.api("POST", "/projects/acme/memory", entry);
  await deliver(world, "made-up-signing-secret", "v2.3");
  await deliver(world, "not-the-secret", "v2.4");

  const goal = (objective: string, request: Partial<Schema<"GoalRequest">>) =>
    world.goal({ objective, repo: "shop", checks: [check], approve: true, budgetUsd: 5, ...request });
  const made = {
    stopped: await goal("Upgrade the tax tables to 2027", {
      command: "curl -s https://rates.example.com/2027.csv >/dev/null; echo '# 2027' >>README.md",
      maxAttempts: 1,
    }),
    doubted: await goal("Charge shipping below $50", { command: loosenTest }),
    planned: await goal(giftCards, { risk: "moderate", budgetUsd: 8 }),
    drafted: await goal(currencies, { checks: [], approve: false }),
    proven: await goal(
      `${rounding}\n\nFinance found totals that are a cent off. Invoices round half a cent up, and the cart must do the same.`,
      {
        criteria: [
          {
            type: "policy",
            statement: "The change is small, and leaves the tests alone",
            pass: 'added < 20 && !files.exists(f, f.path.startsWith("tests/"))',
          },
        ],
        budgetUsd: 2,
        policy: { routing: "strongest" },
      },
    ),
    asking: await world.task({ name: "Reconcile last quarter's orders", agent: "accountant" }),
    gated: await world.task({
      name: "Write the notes for release 2.4",
      description: "Keep them short. Shoppers read these.",
      agent: "writer",
      approvalGate: true,
    }),
  };
  await world.task({ name: "Import the spring catalogue", agent: "importer" });
  await world.task({ name: "Choose a payment provider for Brazil" });
  await world.task({ name: "Weekly summary for support", agent: "writer", schedule: { cron: "0 9 * * 1" } });
  const resting = {
    stopped: "stopped",
    doubted: "blocked",
    planned: "blocked",
    drafted: "awaiting-approval",
    proven: "completed",
    asking: "blocked",
    gated: "blocked",
  };
  await Promise.all(
    Object.entries(made).map(([name, work]) => world.reaches(work, resting[name as keyof typeof made])),
  );
  await lookBack(world, made.stopped.runId);
  await addWorkers(world);
  return made;
}

export type Showcase = Awaited<ReturnType<typeof showcase>>;
