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

x-memory:
  - &learns {read: [user, project, organization], write: [project]}
  - &reads {read: [user, project, organization]}

agents:
  # The roles of a goal, which gives them its repository, hosts and model.
  orchestrator:
    title: Orchestrator
    inherits: true
    memory: *learns
    capabilities: [code.read, goal.orchestrate]
  planner:
    title: Planner
    inherits: true
    memory: *learns
    capabilities: [code.read, plan.create]
    skills: [plan-mode]
  builder:
    title: Builder
    inherits: true
    memory: *learns
    capabilities: [code.read, code.write, git.commit, tests.run]
  reviewer:
    title: Reviewer
    inherits: true
    memory: *learns
    capabilities: [code.read, code.review, artifact.review, tests.run]

  # From a specification to merged code. A template gives those that inherit its repository.
  default:
    title: General agent
    memory: *learns
  spec:
    title: Specification writer
    inherits: true
    memory: *learns
    capabilities: [spec.write]
    skills: [inbox]
  plan:
    title: Plan writer
    inherits: true
    memory: *learns
    capabilities: [plan.create]
    skills: [plan-mode]
  implementation-plan-executioner:
    title: Plan implementer
    inherits: true
    memory: *learns
    capabilities: [git.commit, tests.run]
  senior-dev:
    title: Senior developer
    inherits: true
    memory: *learns
    capabilities: [git.commit, tests.run]
  librarian:
    title: Librarian
    inherits: true
    memory: *learns
    capabilities: [docs.write]
    files: [{path: /wiki, allow: [read, write]}]

  # Reviews. A specialist reports, and does not interrupt the operator.
  review-coordinator:
    title: Review coordinator
    inherits: true
    memory: *learns
    capabilities: [artifact.review]
    collaboration: [feasibility, scope-guardian, coherence, plan-risk, correctness-reviewer, security-reviewer, test-reviewer]
  feasibility: {title: Feasibility reviewer, inherits: true, capabilities: [plan.review], inbox: false, memory: *reads}
  scope-guardian: {title: Scope reviewer, inherits: true, capabilities: [plan.review], inbox: false, memory: *reads}
  coherence: {title: Coherence reviewer, inherits: true, capabilities: [plan.review], inbox: false, memory: *reads}
  plan-risk: {title: Risk reviewer, inherits: true, capabilities: [plan.review], inbox: false, memory: *reads}
  correctness-reviewer: {title: Correctness reviewer, inherits: true, capabilities: [code.review], inbox: false, memory: *reads}
  security-reviewer: {title: Security reviewer, inherits: true, capabilities: [code.review], inbox: false, memory: *reads}
  test-reviewer: {title: Test reviewer, inherits: true, capabilities: [code.review, tests.run], inbox: false, memory: *reads}
  postmortem: {title: Postmortem reviewer, inherits: true, capabilities: [bug.diagnose], inbox: false}

  # Operations.
  customer-support:
    title: Customer support
    capabilities: [support.read]
  diagnostic:
    title: Bug diagnostician
    inherits: true
    memory: *learns
    capabilities: [bug.diagnose, tests.run]
  linkedin-content:
    title: LinkedIn writer
    capabilities: [content.write]

x-reviews:
  - &plan-review
    name: Plan review
    agent: review-coordinator
    repo: read
    spawnPolicy: {start: [feasibility, scope-guardian, coherence, plan-risk]}
    prompt: >-
      Review the attached plan.md. The coordinator merges the specialists' reports into review.md,
      with one list of what must be fixed and one of what should be.
  - &human-review
    name: Human review
    agent: human
    approvalGate: true
    prompt: Read the work on the branch for {{branchName}}, and merge it if it is right.

templates:
  compound-engineer-workflow:
    name: Feature
    description: From a specification that you approve to a branch that is planned, reviewed twice and tested.
    variables: [feature, branchName]
    budget: {cost: 40, time: 8h, attempts: 3}
    steps:
      - name: Write a spec
        agent: spec
        approvalGate: true
        repo: read
        prompt: |-
          Specify this feature, which will be built on the branch {{branchName}}:

          {{feature}}
      - name: Plan
        agent: plan
        repo: read
        prompt: The operator has approved the attached spec.md. Plan its work on {{branchName}}, as plan.md.
      - *plan-review
      - name: Revise plan
        agent: plan
        repo: read
        prompt: Attach a new plan.md for {{branchName}} that resolves every must-fix finding of review.md.
      - name: Implementation
        agent: implementation-plan-executioner
        checked: true
        repo: write
        prompt: >-
          Implement the attached plan.md. Your commits go to the branch {{branchName}}. Find the repository's own
          end-to-end tests, add to them for this feature, and run them until they pass. Attach e2e.md with the
          command and its output. If there are none, say so there, and bring in no new test framework.
      - name: Code review
        agent: review-coordinator
        repo: read
        spawnPolicy: {start: [correctness-reviewer, security-reviewer, test-reviewer]}
        prompt: >-
          Review the commits made for {{branchName}} against spec.md. The coordinator merges the specialists' reports
          into code-review.md, with one list of what must be fixed and one of what should be.
      - name: Apply review fixes
        agent: senior-dev
        checked: true
        repo: write
        prompt: Apply the attached code-review.md on {{branchName}}, and run the tests again, the end-to-end ones too.
      - name: Librarian
        agent: librarian
        repo: read
        prompt: Bring the wiki up to date with the code as it is on {{branchName}}.
      - *human-review

  bug-fix:
    name: Bug fix
    description: From a test that shows a bug to a branch with a reviewed plan's fix, tested from end to end.
    variables: [bug, branchName]
    budget: {cost: 20, time: 4h, attempts: 3}
    steps:
      - name: Implement a reproduction
        agent: senior-dev
        repo: write
        prompt: |-
          Commit a test on {{branchName}} that fails because of this bug. Do not fix it yet. Read any attached diagnosis first.

          {{bug}}
      - name: Plan
        agent: plan
        repo: read
        prompt: Plan the smallest fix for the cause of the test that now fails on {{branchName}}, as plan.md.
      - *plan-review
      - name: Fix
        agent: senior-dev
        repo: write
        prompt: Fix the bug on {{branchName}} as plan.md says, with every must-fix finding of review.md resolved.
      - name: End-to-end test
        agent: implementation-plan-executioner
        checked: true
        repo: write
        prompt: >-
          Run the repository's own end-to-end tests on {{branchName}}, or all its tests if it has none, and mend
          what the fix broke. Attach e2e.md with the command and its output. Finish as failed if they do not pass.
      - *human-review
