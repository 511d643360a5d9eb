package repo

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Origin is a repository to import.
type Origin struct {
	Source string // a path or a URL
	Ref    string // names the commit; HEAD if empty
	// Token is sent to Source's host over HTTP, and to no other. It appears in no argument or file.
	Token string
	// SSH is the command that reaches Source with a key of the control plane's. See LendKey.
	SSH string
}

// env is what git needs to reach the origin and its submodules.
func (o Origin) env() []string {
	// Transports that run a command named by the URL are left out.
	env := []string{"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"}
	if o.SSH != "" {
		return append(env, "GIT_SSH_COMMAND="+o.SSH, "GIT_SSH_VARIANT=ssh")
	}
	parsed, err := url.Parse(o.Source)
	if o.Token == "" || err != nil || !strings.HasPrefix(parsed.Scheme, "http") {
		return env
	}
	login := o.Token
	if !strings.Contains(login, ":") {
		login = "x-access-token:" + login
	}
	return append(env, "GIT_CONFIG_COUNT=2",
		fmt.Sprintf("GIT_CONFIG_KEY_0=http.%s://%s/.extraHeader", parsed.Scheme, parsed.Host),
		"GIT_CONFIG_VALUE_0=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(login)),
		"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")
}

// git makes c a call that reaches the remote. With a token, none of the operator's own is tried.
func (o Origin) git(c call, args ...string) call {
	if o.Token != "" {
		args = slices.Concat([]string{"-c", "credential.helper="}, args)
	}
	c.args, c.env, c.operator = args, append(c.env, o.env()...), true
	return c
}
