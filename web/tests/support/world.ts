import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, type Page } from "@playwright/test";
import type { Schema } from "~/api/client";
import { programs } from "./build";

export const key = "sk-ant-made-up-Wb27mQ9xLr41";

export type Reply = { text?: string; tool?: string; input?: object; outputTokens?: number };
export type Scene = { when?: string; part?: string; replies: Reply[] };

/** shellAgent is a command agent's line, in which `tool NAME JSON` calls a built-in tool. */
export const shellAgent = (
  script: string,
) => String.raw`tool() { curl -sS "$AGENTOS_MCP_URL" -H "Authorization: Bearer $AGENTOS_TOKEN" -H content-type:application/json \
  -d "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"$1\",\"arguments\":$2}}"; echo; }
${script}`;

export const callTool = (name: string, input: object) =>
  `tool ${name} '${JSON.stringify(input).replaceAll("'", `'\\''`)}'`;

async function stop(program?: ChildProcess) {
  if (program?.kill()) await once(program, "exit");
}

/** World is one operator's machine: a real server with a home, an environment and a scripted provider of its own. */
export class World {
  readonly root = mkdtempSync(join(tmpdir(), "agentos-web-"));
  readonly home = join(this.root, "state");
  readonly env: Record<string, string> = {
    AGENTOS_HOME: this.home,
    HOME: this.root,
    PATH: "/usr/local/bin:/usr/bin:/bin",
  };
  url = "";
  providerUrl = "";
  private token = "";
  private provider?: ChildProcess;
  private server?: ChildProcess;
  private readonly workers: ChildProcess[] = [];

  /** script starts the provider, and puts the pinned Claude Code on the PATH. */
  async script(scenes: Scene[]) {
    const provider = spawn(`${programs}/provider`, { stdio: ["pipe", "pipe", "inherit"] });
    this.provider = provider;
    provider.stdin.write(JSON.stringify({ key, scenes }));
    const { url, harness } = JSON.parse(String((await once(provider.stdout, "data"))[0]));
    this.providerUrl = url;
    this.env.PATH = `${dirname(harness)}:${this.env.PATH}`;
  }

  /** background runs a command that ends with the test's process, however that does. */
  private background(args: string[], env = this.env) {
    return spawn("setpriv", ["--pdeathsig", "TERM", `${programs}/agentos`, ...args], {
      env,
      cwd: this.root,
      stdio: "ignore",
    });
  }

  /** start serves on a free port or, after a halt, on the same one again. */
  async start() {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    this.server = this.background(["serve", "--listen", listen]);
    await expect(async () => {
      ({ url: this.url, token: this.token } = JSON.parse(readFileSync(join(this.home, "server.json"), "utf8")));
      await this.api("GET", "/session");
    }).toPass({ intervals: [50], timeout: 60_000 });
  }

  /** worker links this machine to the server, and returns what ends that. */
  worker(token: string, url: string, ...flags: string[]) {
    const worker = this.background(["worker", url, ...flags], { ...this.env, AGENTOS_TOKEN: token });
    this.workers.push(worker);
    return () => stop(worker);
  }

  async halt() {
    await stop(this.server);
    this.server = undefined;
  }

  async end() {
    await Promise.all(this.workers.map(stop));
    await this.halt();
    this.provider?.stdin?.end();
    // An overlay's work folder has no permissions.
    execFileSync("chmod", ["-R", "u+rwX", this.root]);
    rmSync(this.root, { recursive: true });
  }

  async run(program: string, ...args: string[]) {
    // A command would start a server of its own, which outlives the test.
    if (program === "agentos" && !this.server) throw new Error("The world is not started");
    return (await promisify(execFile)(`${programs}/${program}`, args, { env: this.env, cwd: this.root })).stdout;
  }

  /** api sends a text as it is, and any other body as JSON. */
  async api<Answer = string>(method: string, path: string, body?: object | string): Promise<Answer> {
    const type =
      typeof body !== "string"
        ? "application/json"
        : path.includes("/yaml")
          ? "application/yaml"
          : "application/octet-stream";
    const headers = { authorization: `Bearer ${this.token}`, "content-type": type };
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers,
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : (text as Answer);
  }

  /** declare pushes the project acme. JSON is YAML too. */
  declare = (file: object) =>
    this.api("PUT", "/projects/acme/yaml?force=true", JSON.stringify({ project: "acme", ...file }));
  goal = (request: Schema<"GoalRequest">) => this.api<Schema<"GoalState">>("POST", "/projects/acme/goals", request);
  task = (request: Schema<"TaskRequest">) => this.api<Schema<"TaskState">>("POST", "/projects/acme/tasks", request);

  async reaches({ runId }: { runId: string }, status: string) {
    const standing = async () => {
      const run = await this.api<Schema<"RunDetail">>("GET", `/runs/${runId}`);
      return `${run.status} ${run.ending?.cause ?? ""}`;
    };
    await expect.poll(standing, { intervals: [100], timeout: 180_000 }).toMatch(new RegExp(`^${status} `));
  }

  git = (repo: string, ...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: repo,
      env: this.env,
      encoding: "utf8",
    });

  repo(name: string, files: Record<string, string>) {
    const repo = join(this.root, name);
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(repo, path)), { recursive: true });
      writeFileSync(join(repo, path), content);
    }
    for (const args of [
      ["init", "-q", "-b", "main"],
      ["add", "-A"],
      ["commit", "-qm", "Start"],
    ])
      this.git(repo, ...args);
    return repo;
  }

  invite = async (): Promise<Schema<"Invitation">> => JSON.parse(await this.run("agentos", "open", "--json"));

  /** open signs in by the link that `agentos open` gives, and goes to a screen. */
  async open(page: Page, path = "/") {
    await page.goto(`${(await this.invite()).link}&next=${encodeURIComponent(path)}`);
    await expect(page.locator("#main h1")).toBeVisible();
  }
}
