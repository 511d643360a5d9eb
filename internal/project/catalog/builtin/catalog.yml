# The entries that every project starts with. An agent's prompt is agents/<name>.md
# and a skill's body is skills/<name>.md. No agent here has a repository, a host or
# an outside server: a project grants those, in an entry of the same name.
project: builtin

environments:
  open: {networking: open}
  limited-none: {networking: limited}

skills:
  plan-mode:
    name: Plan mode
    description: Use before changing anything, to turn a specification into an ordered plan.
  inbox:
    name: Asking the operator
    description: Use when a decision is the operator's, to ask a question that can be answered in one tap.

agents:
  # The roles of a goal, which gives them its repository, hosts and model.
  orchestrator:
    title: Orchestrator
    inherits: true
    capabilities: [code.read, goal.orchestrate]
    collaboration: [planner, builder, reviewer]
  planner:
    title: Planner
    inherits: true
    capabilities: [code.read, plan.create]
    skills: [plan-mode]
  builder:
    title: Builder
    inherits: true
    capabilities: [code.read, code.write, git.commit, tests.run]
  reviewer:
    title: Reviewer
    inherits: true
    capabilities: [code.read, code.review, artifact.review, tests.run]

  # From a specification to merged code.
  default:
    title: General agent
  spec:
    title: Specification writer
    capabilities: [spec.write]
    skills: [inbox]
  plan:
    title: Plan writer
    capabilities: [plan.create]
    skills: [plan-mode]
  implementation-plan-executioner:
    title: Plan implementer
    capabilities: [git.commit, tests.run]
  senior-dev:
    title: Senior developer
    capabilities: [git.commit, tests.run]
  librarian:
    title: Librarian
    capabilities: [docs.write]
    files: [{path: /wiki, allow: [read, write]}]

  # Reviews. A specialist reports, and does not interrupt the operator.
  review-coordinator:
    title: Review coordinator
    capabilities: [artifact.review]
    collaboration: [feasibility, scope-guardian, coherence, plan-risk, correctness-reviewer, security-reviewer, test-reviewer]
  feasibility: {title: Feasibility reviewer, capabilities: [plan.review], inbox: false}
  scope-guardian: {title: Scope reviewer, capabilities: [plan.review], inbox: false}
  coherence: {title: Coherence reviewer, capabilities: [plan.review], inbox: false}
  plan-risk: {title: Risk reviewer, capabilities: [plan.review], inbox: false}
  correctness-reviewer: {title: Correctness reviewer, capabilities: [code.review], inbox: false}
  security-reviewer: {title: Security reviewer, inherits: true, capabilities: [code.review], inbox: false}
  test-reviewer: {title: Test reviewer, capabilities: [code.review, tests.run], inbox: false}

  # Operations.
  customer-support:
    title: Customer support
    capabilities: [support.read]
  diagnostic:
    title: Bug diagnostician
    capabilities: [bug.diagnose, tests.run]
  linkedin-content:
    title: LinkedIn writer
    capabilities: [content.write]
