package catalog

import "agentos/internal/domain"

// Template is a chain of cards.
type Template struct {
	Name        string             `json:"name" aka:"title"`
	Description string             `json:"description"`
	Variables   []string           `json:"variables" doc:"Each must be given, and fills {{name}} in the steps. branchName names the result's branch."`
	Repo        string             `json:"repo" doc:"The repository for the steps that ask for one. Default: the project's only one."`
	Budget      Budget             `json:"budget" doc:"Of the whole chain. Its attempts are each step's."`
	Criteria    []domain.Assertion `json:"criteria" aka:"checks" doc:"What the work of its checked steps must meet, such as the repository's end-to-end tests."`
	Steps       []Step             `json:"steps" required:"true"`
	PR          *bool              `json:"pr" aka:"pullRequest" doc:"Whether its work goes in a pull request. Default: as its repository says."`
}

// Step is one card of a template.
type Step struct {
	Name                    string       `json:"name"`
	Agent                   string       `json:"agent" aka:"agentName assignee" doc:"An agent, or human."`
	Prompt                  string       `json:"prompt" aka:"description"`
	ApprovalGate            bool         `json:"approvalGate" aka:"gate" doc:"Only the operator can mark it done."`
	Checked                 bool         `json:"checked" doc:"Its work must meet the template's criteria, if there are any."`
	Parallel                bool         `json:"parallel" doc:"It runs beside the step before, and the next waits for both."`
	Repo                    string       `json:"repo" enum:"read write" doc:"Gives the template's repository to an agent that inherits and lists none. read also keeps an agent from writing to its own."`
	Budget                  domain.Money `json:"budget" doc:"Its share of the chain's, in dollars. Default: its agent's budget, or no share of its own."`
	AttachmentsFromPrevious *bool        `json:"attachmentsFromPrevious" doc:"Whether it gets what earlier steps attached. Default: true."`
	SpawnPolicy             SpawnPolicy  `json:"spawnPolicy"`
	Template                string       `json:"template" aka:"include" doc:"In place of all else: the steps of another template."`
}

// SpawnPolicy says which other agents work on a step. Each must be a collaborator of the step's agent.
type SpawnPolicy struct {
	Delegate string   `json:"delegate" short:"true" enum:"collaborators none" doc:"Whom its agent may delegate to. Default: collaborators."`
	Only     []string `json:"only" aka:"allow" doc:"Narrows those collaborators."`
	Start    []string `json:"start" aka:"agents specialists" doc:"Agents that run side by side first, to read. The step's agent gets their reports."`
}

// GoalTemplate is a goal whose criteria, grants and cap are approved in advance.
type GoalTemplate struct {
	Objective        string             `json:"objective" required:"true" aka:"prompt goal"`
	Repo             string             `json:"repo" doc:"Default: none; the result is what its agents attach."`
	Criteria         []domain.Assertion `json:"criteria" required:"true" aka:"checks definitionOfDone" doc:"Shell lines that must pass, or criteria of any type."`
	PR               *bool              `json:"pr" aka:"pullRequest" doc:"Whether its work goes in a pull request. Default: as its repository says."`
	Constraints      []string           `json:"constraints"`
	AllowHosts       []string           `json:"allowHosts" aka:"hosts allowedHosts"`
	Protect          []string           `json:"protect"`
	AllowTestChanges []string           `json:"allowTestChanges"`
	Risk             domain.Level       `json:"risk" enum:"low moderate high critical" doc:"Raises its class. From high, each goal waits for approval."`
	Budget           Budget             `json:"budget"`
}

// Job is the work that a trigger or an automation starts.
type Job struct {
	Agent        string            `json:"agent" aka:"agentId"`
	Template     string            `json:"template" aka:"taskTemplateId" doc:"In place of an agent."`
	Goal         string            `json:"goal" aka:"goalTemplate" doc:"A goal template, in place of an agent."`
	Title        string            `json:"title" doc:"Of each card or goal. It may hold {{date}}, {{id}} and a trigger's fields."`
	Prompt       string            `json:"prompt" aka:"jobPrompt taskBody"`
	Variables    map[string]string `json:"variables" aka:"vars" doc:"For the template. They may hold what the title may."`
	ApprovalGate bool              `json:"approvalGate" aka:"gate" doc:"Only the operator can mark an agent's card done."`
	Budget       Budget            `json:"budget" doc:"The ceiling of each run."`
	Policy       domain.Policy     `json:"policy" aka:"capabilities" doc:"Narrows what its agents are granted."`
	PR           *bool             `json:"pr" aka:"pullRequest" doc:"Whether its work goes in a pull request. Default: as its template or its repository says."`
	PauseAfter   int               `json:"pauseAfter" doc:"How many failures in a row pause it. Default: 3."`
	ArchiveAfter domain.Duration   `json:"archiveAfter" doc:"How long a success stays on the board. Default: 1h."`
}

// Trigger starts a job on a webhook.
type Trigger struct {
	Secret    string          `json:"secret" aka:"webhookSecretId credential" doc:"The name of the secret that signs deliveries."`
	GitHub    Issues          `json:"github" aka:"issues" doc:"Makes labels and mentions on a repository's issues fire it. It then needs no secret."`
	Signature Signature       `json:"signature" aka:"scheme hmac"`
	Rotation  domain.Duration `json:"rotation" doc:"How long the old secret holds after a rotation. Default: 24h."`
	Job
	Filter      string            `json:"filter" aka:"if when" doc:"A CEL condition over payload and event. Other deliveries are skipped."`
	Fields      map[string]string `json:"fields" aka:"mapping" doc:"CEL expressions by name. The agent gets these, and not the whole payload."`
	Key         string            `json:"key" aka:"dedupe idempotencyKey" doc:"A CEL expression that is equal for deliveries about the same thing."`
	Repeats     string            `json:"repeats" enum:"skip attach" doc:"What a known key does. skip, the default, drops the delivery. attach adds it to the work while that is open."`
	Rate        int               `json:"rate" aka:"rateLimit" doc:"Deliveries a minute. Default: 1000."`
	Daily       int               `json:"daily" aka:"dailyLimit" doc:"Runs in a UTC day. Default: 1000."`
	DailyBudget domain.Money      `json:"dailyBudget" doc:"Dollars in a UTC day. Default: half of the server's."`
	Concurrency int               `json:"concurrency" doc:"Runs at work at a time. The rest queue. Default: 4."`
}

// Signature says how a sender proves that it has the secret. All but the scheme is for hmac.
type Signature struct {
	Scheme          string `json:"scheme" short:"true" enum:"standard github bearer hmac" doc:"Default: hmac if there is a header, else any of the other three."`
	Header          string `json:"header" doc:"The header with the signature."`
	Algorithm       string `json:"algorithm" enum:"sha256 sha512 sha1" doc:"Default: sha256."`
	Encoding        string `json:"encoding" enum:"hex base64" doc:"Default: hex."`
	Prefix          string `json:"prefix" doc:"What stands before the signature, such as v0=."`
	TimestampHeader string `json:"timestampHeader" doc:"A header with the time, which must be within five minutes."`
	Signs           string `json:"signs" doc:"What is signed, with {body} and {timestamp}. Default: {body}, or {timestamp}.{body}."`
	IDHeader        string `json:"idHeader" doc:"A header that is the same when a delivery is sent again."`
}

// Automation starts a job by the clock.
type Automation struct {
	Cron     string `json:"cron" required:"true" aka:"schedule" doc:"Five fields, such as 0 9 * * 1#1 for the first Monday at nine."`
	Timezone string `json:"timezone" aka:"tz" doc:"Such as Europe/Prague. Default: UTC."`
	Missed   string `json:"missed" enum:"once skip" doc:"What follows slots that passed while no server ran. Default: once, which runs the latest."`
	Overlap  string `json:"overlap" enum:"skip queue allow" doc:"What a slot does while the last firing is not over. Default: skip."`
	Job
}

// Schedule returns when it fires.
func (a Automation) Schedule() domain.Schedule {
	return domain.Schedule{Cron: a.Cron, Timezone: a.Timezone, Missed: a.Missed, Overlap: a.Overlap}
}

// Limits returns those that the budget names, and zero for the rest.
func (b Budget) Limits() domain.Budget {
	return domain.Budget{Cost: b.Cost, Tokens: b.Tokens, Time: b.Time, Attempts: b.Attempts, CheckTime: b.CheckTime, Compute: b.Compute, Outside: b.Outside}
}
