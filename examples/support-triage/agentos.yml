# Each new conversation goes to the person who should answer it.
#
#   agentos push
#   agentos secret set helpdesk-token        # reads the token from standard input
#   agentos trigger rotate support-inbound   # prints the secret and the address for the help desk
project: support

mcp:
  helpdesk:
    url: https://mcp.example.com  # your help desk's MCP server
    credential: helpdesk-token
    allowedOperations: [search, tag]

agents:
  # No repository, no network and no other server: a customer's words have nothing to steal.
  customer-support:
    model: haiku
    mcp: [helpdesk]
    approvals: [helpdesk/tag]
    files: [/support]  # put who handles what in /support/team.md

triggers:
  support-inbound:
    secret: support-hook
    agent: customer-support
    title: Triage conversation {{conversation}}
    prompt: Read the conversation, and tag it with the person who should answer. Note your reason on the task.
    filter: payload.type == "inbound"
    fields:
      conversation: payload.conversation.id
      subject: payload.conversation.subject
      message: payload.message.text
    key: payload.conversation.id
    repeats: attach
    budget: 0.50
    dailyBudget: 20
