# A draft each week, and a longer one on the first Monday of each month.
#
#   agentos push
#   agentos files put news.md /content/news.md
#   agentos automation run weekly-post   # to try it now
project: content

agents:
  linkedin-content:
    model: sonnet
    files: [/content]

automations:
  weekly-post:
    cron: 0 9 * * THU
    timezone: Europe/Prague
    agent: linkedin-content
    title: Post for {{date}}
    prompt: Draft one post from /content/news.md, on a subject that the earlier firings left alone. Attach it as post.md.
    budget: 1
  monthly-review:
    cron: 0 9 * * MON#1
    timezone: Europe/Prague
    agent: linkedin-content
    prompt: Write the month in review from /content/news.md, as review.md. Pick up what last month's promised.
    approvalGate: true
    budget: 2
