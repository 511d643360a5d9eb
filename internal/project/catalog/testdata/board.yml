# A project that lists its templates, and names AgentOS's own servers under mcp.
project: acme
repos:
  app: https://example.com/app.git
agents:
  spec:
    title: Spec agent
    model: claude-opus-4
    skills: [inbox]
    mcp: [agentos, inbox, r2-fs]
    repos: []
    environment: limited-none
    runner: cloud
    prompt: |
      # a heading
      Write the specification.
  plan:
    title: Plan agent
    model: claude-opus-4
    skills: plan-mode
    mcp: agentos, inbox, r2-fs
    repos:
    collaboration:
    environment: limited-none
    runner: cloud
  senior-dev:
    title: Senior dev
    model: grok-4.6
    skills:
    mcp: [agentos, inbox, r2-fs, github]
    repos:
      - id: app
        mount: /workspace/app
        permissions: git-write
    environment: open
    runner: local
skills:
  plan-mode:
    kind: prompt
    body: |
      /plan: make an ordered plan.
templates:
  - id: compound-engineer-workflow
    variables: [branchName]
    steps:
      - { name: Write a spec, agent: spec, approvalGate: true }
      - { name: Plan, agent: plan }
      - { name: Plan review, agent: review-coordinator }
      - { name: Revise plan, agent: plan }
      - { name: Implementation, agent: implementation-plan-executioner }
      - { name: Code review, agent: review-coordinator }
      - { name: Apply review fixes, agent: senior-dev }
      - { name: Librarian, agent: librarian }
      - { name: Human PR review, agent: human, approvalGate: true }
