import { execFileSync } from "node:child_process";

export const root = new URL("../../..", import.meta.url).pathname;
export const programs = `${root}web/node_modules/.cache/programs`;

/** The server is built with the committed bundle in it, as it is released. */
export default function build() {
  const packages = ["./cmd/...", "./web/tests/provider", "./bench/longrun"];
  execFileSync("go", ["build", "-o", `${programs}/`, ...packages], {
    cwd: root,
    env: { ...process.env, CGO_ENABLED: "0" },
    stdio: "inherit",
  });
}
