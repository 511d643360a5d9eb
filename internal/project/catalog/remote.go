package catalog

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

// GitHub is a repository's place on GitHub or GitHub Enterprise.
type GitHub struct {
	API           string          `json:"api" doc:"Such as https://HOST/api/v3. Default: github.com's, for a repository there."`
	Repo          string          `json:"repo" doc:"owner/name. Default: from the url."`
	App           int64           `json:"app" aka:"appId" doc:"The id of a GitHub App, in place of a token."`
	AppKey        string          `json:"appKey" aka:"privateKey" doc:"The name of the secret that holds the App's private key."`
	Allow         []string        `json:"allow" aka:"allowed allowedUsers users people" doc:"The logins that may start and steer work. Default: the token's owner."`
	AllowWriters  bool            `json:"allowWriters" doc:"Also allows everyone who can write to the repository."`
	WebhookSecret string          `json:"webhookSecret" aka:"secret" doc:"The name of the secret that signs its webhook. Without one it is only polled."`
	Poll          domain.Duration `json:"poll" aka:"pollInterval interval" doc:"How often it is looked at. Default: 1m, or 10m with a webhook."`
	Rounds        int             `json:"rounds" aka:"maxRounds" doc:"How often a pull request may send its work back. Default: 5."`
	Checks        []string        `json:"checks" aka:"requiredChecks" doc:"CI is not green until the checks with these names have passed."`
	Merge         string          `json:"merge" enum:"merge squash rebase" aka:"autoMerge" doc:"Lets AgentOS merge completed work in this way, once CI is green. Default: only people merge."`
}

// Issues makes a trigger of a repository's issues.
type Issues struct {
	Repo    string `json:"repo" short:"true" doc:"One of the project's repositories."`
	Label   string `json:"label" doc:"Starts the job when an allowed person adds it. Default: agentos, unless there is a mention."`
	Mention string `json:"mention" doc:"Starts it when one writes this, such as @acme-bot or /agentos."`
}

// Labelled returns the label that fires the trigger, if one does.
func (i Issues) Labelled() string {
	if i.Mention == "" {
		return cmp.Or(i.Label, "agentos")
	}
	return i.Label
}

func (i Issues) String() string {
	var ways []string
	if i.Labelled() != "" {
		ways = append(ways, "the label "+i.Labelled())
	}
	if i.Mention != "" {
		ways = append(ways, "a mention of "+i.Mention)
	}
	return strings.Join(ways, " or ")
}

var (
	githubRepo  = regexp.MustCompile(`^[\w-][\w.-]*/[\w.-]*[\w-][\w.-]*$`)
	githubLogin = regexp.MustCompile(`^[\w-]+(\[bot\])?$`)
	mentionWord = regexp.MustCompile(`^[@/][\w-]+$`)
)

const publicAPI = "https://api.github.com"

// OnGitHub returns the place of a repository on github.com, or nil for any other.
func OnGitHub(source string) *domain.GitHubConfig {
	if host, name := repo.Place(source); (host == "github.com" || host == "ssh.github.com") && githubRepo.MatchString(name) {
		return &domain.GitHubConfig{API: publicAPI, Repo: name}
	}
	return nil
}

func (r *resolver) remote(at path, in Repo, source string) domain.RemoteConfig {
	out := domain.RemoteConfig{SSHKey: in.SSHKey, PR: in.PR, GitHub: r.github(at.To("github"), in, source)}
	r.secretName(at.To("sshKey"), in.SSHKey)
	for i, line := range in.HostKeys {
		key, valid := repo.HostKey(line)
		if out.HostKeys = append(out.HostKeys, key); !valid {
			r.Fault(at.To("hostKeys", i), "must be a host's public key, as ssh-keyscan prints it")
		}
	}
	switch {
	case in.SSHKey != "" && strings.HasPrefix(source, "http"):
		r.Fault(at.To("sshKey"), "is for a url such as git@host:app.git; give this one a credential")
	case in.SSHKey == "" && len(in.HostKeys) > 0:
		r.Fault(at.To("hostKeys"), "go with an sshKey")
	case in.PR && in.Push != nil && !*in.Push:
		r.Fault(at.To("pr"), "needs a push")
	case in.PR && (out.GitHub == nil || in.Credential+in.GitHub.AppKey == ""):
		r.Fault(at.To("pr"), "needs a credential or an App, and unless the url is on github.com, the keys api and repo under github")
	}
	held := in.Credential+in.SSHKey+in.GitHub.AppKey != ""
	if out.Push = *cmp.Or(in.Push, new(held && repo.IsRemote(source))); out.Push || out.PR {
		r.note("Work that is ready is pushed to " + source + ", where CI runs it with its secrets. `push: false` keeps it here.")
	}
	return out
}

func (r *resolver) github(at path, in Repo, source string) *domain.GitHubConfig {
	derived := OnGitHub(source)
	if reflect.ValueOf(in.GitHub).IsZero() {
		return derived
	}
	out := domain.GitHubConfig(in.GitHub)
	host, name := repo.Place(source)
	switch remote := repo.IsRemote(source); {
	case derived == nil && remote && host != "":
		out.API, out.Repo = cmp.Or(out.API, "https://"+host+"/api/v3"), cmp.Or(out.Repo, name)
	case derived != nil:
		out.Repo = cmp.Or(out.Repo, derived.Repo)
	}
	out.API = cmp.Or(out.API, publicAPI)
	r.address(at.To("api"), out.API, "https", "http")
	r.secretName(at.To("appKey"), out.AppKey)
	r.secretName(at.To("webhookSecret"), out.WebhookSecret)
	for i, login := range out.Allow {
		if !githubLogin.MatchString(login) {
			r.Fault(at.To("allow", i), "must be a login, without an @")
		}
	}
	switch {
	case !githubRepo.MatchString(out.Repo):
		r.Fault(at.To("repo"), "must have the form owner/name")
	case (out.App == 0) != (out.AppKey == ""):
		r.Fault(at, "needs both app and appKey, or neither")
	case out.Poll != 0 && out.Poll.Std() < time.Second:
		r.Fault(at.To("poll"), "must be 1s or more")
	}
	return &out
}

// issues checks a trigger that a repository's issues fire, or reports that it is not one.
func (r *resolver) issues(at path, trigger Trigger) bool {
	if trigger.GitHub == (Issues{}) {
		if trigger.Secret == "" {
			r.Fault(at, "needs a secret, or a github repository")
		}
		return false
	}
	config, found := lookUp(r, at.To("github", "repo"), "repository", trigger.GitHub.Repo, r.out.Repos)
	switch on := config.GitHub; {
	case !found:
	case on == nil || config.Credential+on.AppKey == "":
		r.Fault(at.To("github", "repo"), "must be on GitHub, with a credential or an App")
	case on.App != 0 && len(on.Allow) == 0 && !on.AllowWriters:
		r.Fault(at.To("github", "repo"), "allows nobody; give it github.allow or github.allowWriters")
	case trigger.GitHub.Mention != "" && !mentionWord.MatchString(trigger.GitHub.Mention):
		r.Fault(at.To("github", "mention"), "must be one word after @ or /, such as @acme-bot")
	case trigger.Key+trigger.Repeats != "" || len(trigger.Fields) > 0:
		r.Fault(at, "takes no key, repeats or fields: an issue has one piece of work at a time, and {{issue}} is its number")
	}
	return true
}
