project: acme
name: Žluťoučký 株式会社
dailyBudget: 40
capabilities: {crm.triage: Sort leads}
policy:
  deny: [network.open]
  hosts: ["*.Example.com", db.internal:5432]
  repos: [app]
  tools: [crm/search, notes]
  folders: [/wiki/]
repos:
  app:
    url: ../app
    defaultBranch: main
    setup: ""
    setupInputs: [proto/**]
    services: {db: ./db.sh}
    env: {VERSION: 1.10}
  docs: {url: "git@example.com:acme/docs.git", credential: deploy-key, mount: /workspace/ref/docs}
environments:
  data:
    allowedHosts: [API.example.com]
    variables: {MODE: test}
    secrets: {DB_PASSWORD: db-password}
    forwards: [db.internal:5432, {to: "mail.internal:25", port: 2525}]
mcp:
  crm:
    url: https://crm.example.com/mcp
    oauth: {clientId: agentos, clientSecret: crm-client, issuer: "https://login.example.com", scopes: [read]}
    allowedOperations: [search, update, purge]
    class: external
    rate: 60
    tools: {search: read, purge: {class: destructive, calls: 1}}
  notes:
    command: npx notes-server
    setup: npm install notes-server
    environment: {allowedHosts: [registry.npmjs.org]}
skills:
  report: {filePath: /skills/report.py, description: Draws the chart.}
agents:
  sales:
    title: Obchodník
    model: sonnet
    target: bubblewrap
    runner: local
    budget: {cost: 0.50, tokens: 100000, time: 30m, attempts: 2, checkTime: 5m}
    capabilities: [crm.triage]
    skills: [report]
    repos: [docs, {id: app, permissions: git-write}]
    environment: data
    mcp: [notes, {id: crm, tools: [search, update]}]
    approvals: [crm/update]
    files: [/wiki, {path: /leads, allow: [write, delete]}]
    collaboration: [reviewer, code.review]
    inbox: false
    memory: {read: [project]}
    foundationalPrompt: Be brief.
    prompt: |
      Třiď zákazníky. مرحبا 🙂
