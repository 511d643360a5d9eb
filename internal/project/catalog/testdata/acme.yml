project: acme
repos:
  app:
    url: https://github.com/acme/app.git
    credential: github-token            # a secret's name, never its value
    setup: npm ci
    services: {db: {run: ./scripts/postgres.sh, ready: pg_isready -h localhost}}
    github: {api: https://api.github.com, repo: acme/app}   # derived from the url where it can be
environments:
  support: {networking: limited, allowedHosts: [api.front.com]}
mcp:
  front: {url: https://mcp.example.com, credential: front-token}
agents:
  tidy: {backend: command, command: ./scripts/tidy.sh}      # exit 0 finishes the task
  senior-dev:
    model: claude-sonnet-5-6
    prompt: Implement the task and run the tests.
    repos: [{id: app, permissions: git-write}]
    files: [{path: /wiki, allow: [read, write]}]
    collaboration: [reviewer]
  support: {mcp: [front], environment: support}
triggers:
  support-inbound: {agent: support, secret: support-hook, prompt: Assign this conversation., budget: 0.50}
automations:
  tidy-up: {cron: "0 9 * * 1#1", timezone: Europe/Prague, agent: tidy, prompt: Monthly clean-up.}
