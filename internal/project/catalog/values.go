package catalog

import (
	"errors"
	"net/url"
	gopath "path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agentos/internal/domain"
	"agentos/internal/gateway/egress"
	"agentos/internal/project/yamldoc"
	"agentos/internal/protect"
)

const (
	maxName = 63
	maxPath = 1024
	// maxLine is below what Linux allows one argument or variable of a program.
	maxLine = 64 << 10
)

// SlugRule says what ValidSlug accepts.
const SlugRule = "a slug has up to 63 lower-case letters and digits, with single - or _ between them"

var (
	plainName    = regexp.MustCompile(`^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$`)
	dottedName   = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	secretShape  = regexp.MustCompile(`^\w[\w.-]{0,199}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	ownVariable  = regexp.MustCompile(`^(HOME|PATH|(?i:.*_PROXY)|ANTHROPIC_.*|AGENTOS_.*|OPENAI_API_KEY|OPENAI_BASE_URL)$`)
	// keyPrefix matches how well-known providers start their keys.
	keyPrefix   = regexp.MustCompile(`^(gh[pousr]_|github_pat_|glpat-|sk[-_]|xai-|xox[a-z]-|npm_|aos_|AKIA|AIza|eyJ).{16}`)
	unbrokenRun = regexp.MustCompile(`[A-Za-z0-9]{20,}|^[0-9a-fA-F-]{36}$`)
	secretParam = regexp.MustCompile(`(?i)token|key|secret|passw|auth|^sig`)
)

// ValidSlug reports whether a project can have this slug.
func ValidSlug(slug string) bool {
	return len(slug) <= maxName && plainName.MatchString(slug) && slug == strings.ToLower(slug)
}

func (r *resolver) name(at path, name string, form *regexp.Regexp) {
	if len(name) > maxName || !form.MatchString(name) {
		r.Fault(at, "a name has up to 63 letters from A to Z and digits, with single - or _ between them")
	}
}

// secretName checks a reference to a secret. It never repeats the text, which may be the secret itself.
func (r *resolver) secretName(at path, name string) {
	random := slices.ContainsFunc(unbrokenRun.FindAllString(name, -1), func(run string) bool { return strings.ContainsAny(run, "0123456789") })
	if name != "" && (!secretShape.MatchString(name) || keyPrefix.MatchString(name) || random) {
		r.Fault(at, "this looks like a secret's value, and must be its name; store the value with `agentos secret set NAME`, and replace it if this file was shared")
	}
}

// address checks a URL. It never repeats it, as it may hold a credential.
func (r *resolver) address(at path, text string, schemes ...string) {
	parsed, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, parsed.Scheme) || parsed.Hostname() == "" && parsed.Scheme != "file" {
		r.Fault(at, "must be a URL that starts with %s://", strings.Join(schemes, ":// or "))
		return
	}
	_, credential := parsed.User.Password()
	credential = credential || parsed.User != nil && parsed.Scheme != "ssh"
	for param := range parsed.Query() {
		credential = credential || secretParam.MatchString(param)
	}
	if credential {
		r.Fault(at, "the URL holds a credential; store it with `agentos secret set NAME`, and write credential: NAME")
	}
}

// problem notes another package's refusal.
func (r *resolver) problem(at path, err error) {
	if problem, public := errors.AsType[*domain.Problem](err); public {
		r.Fault(at, "%s. %s", domain.Headline(problem.Message, 300), problem.Next)
	} else if err != nil {
		r.Fault(at, "%v", err)
	}
}

func (r *resolver) shellLine(at path, line string) {
	if len(line) > maxLine {
		r.Fault(at, "a command is over the limit of 64 KiB; put it in a script")
	} else if line != "" {
		_, err := protect.Programs(line)
		r.problem(at, err)
	}
}

// host returns the one spelling of a rule for egress.
func (r *resolver) host(at path, text string) string {
	if strings.ContainsAny(text, "@?") {
		r.Fault(at, "must be a host such as example.com, with no user, password or query")
		return ""
	}
	rule, err := egress.ParseRule(text)
	r.problem(at, err)
	return rule.String()
}

func (r *resolver) variables(at path, variables map[string]string) {
	for name, value := range sorted(variables) {
		switch {
		case !variableName.MatchString(name):
			r.Fault(at.To(name), "a variable's name has letters, digits and _, and starts with no digit")
		case ownVariable.MatchString(name):
			r.Fault(at.To(name), "AgentOS sets this variable itself; remove it")
		case len(value) > maxLine:
			r.Fault(at.To(name), "a variable is over the limit of 64 KiB")
		}
	}
}

// cleanPath returns the one spelling of an absolute path.
func (r *resolver) cleanPath(at path, text, example string) string {
	if !gopath.IsAbs(text) || len(text) > maxPath || slices.Contains(strings.Split(text, "/"), "..") ||
		strings.ContainsAny(text, `*\`) || strings.ContainsFunc(text, unicode.IsControl) {
		r.Fault(at, "%s must be an absolute path such as %s, without .. or wildcards", yamldoc.Quote(text), example)
	}
	return gopath.Clean(text)
}

// repeats reports whether seen has key, as a fault, and adds it.
func (r *resolver) repeats(at path, seen map[string]bool, key string) bool {
	repeated := seen[key]
	if seen[key] = true; repeated {
		r.Fault(at, "%s is listed twice", yamldoc.Quote(key))
	}
	return repeated
}
