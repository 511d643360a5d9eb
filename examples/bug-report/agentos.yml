# A report is diagnosed at once. The fix starts when you approve the diagnosis, and ends on a branch for you to merge.
# Put this file at the top of your repository.
#
#   agentos push
#   agentos trigger rotate bug-report   # prints the secret and the address for your backend
project: bugs

repos:
  app: .

templates:
  diagnose-and-fix:
    variables: [bug, branchName]
    budget: {cost: 25, time: 4h, attempts: 3}
    # criteria: [npm run e2e]   # with your own command here, AgentOS checks the fix itself
    steps:
      - name: Diagnose
        agent: diagnostic
        repo: read
        approvalGate: true
        budget: 3
        prompt: Find the cause of the reported bug.
      - template: bug-fix

triggers:
  bug-report:
    secret: bug-hook
    template: diagnose-and-fix
    title: Bug {{ticket}}
    variables:
      bug: It is the one in diagnosis.md, which the operator has approved.
      branchName: fix-{{ticket}}
    fields:
      ticket: payload.id
      report: payload.report
      chat: payload.chat
    key: payload.id
    repeats: attach
    concurrency: 2
    daily: 20
