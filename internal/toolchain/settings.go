package toolchain

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/target"
)

// plainVariables pass as they are. They pick a version or say what a mirror covers.
var plainVariables = []string{
	"PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "RUSTUP_TOOLCHAIN",
	"GOTOOLCHAIN", "GOPRIVATE", "GONOPROXY", "GONOSUMDB",
}

// BundleVariables name a file of trusted certificates. In the sandbox they all name its bundle.
var BundleVariables = []string{
	"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
}

// mirrorSetting is a setting whose value holds the URLs of package mirrors.
type mirrorSetting struct {
	variables []string // the first is the one that is set in the sandbox
	tool, key string   // where the operator's configuration files have it
}

var mirrorSettings = []mirrorSetting{
	{variables: []string{"GOPROXY"}, tool: "go", key: "GOPROXY"},
	{variables: []string{"GOSUMDB"}, tool: "go", key: "GOSUMDB"},
	{variables: []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"}, tool: "npm", key: "registry"},
	{variables: []string{"YARN_NPM_REGISTRY_SERVER"}},
	{variables: []string{"COREPACK_NPM_REGISTRY"}},
	{variables: []string{"PIP_INDEX_URL"}, tool: "pip", key: "index-url"},
	{variables: []string{"PIP_EXTRA_INDEX_URL"}, tool: "pip", key: "extra-index-url"},
	{variables: []string{"UV_INDEX_URL"}},
	{variables: []string{"UV_DEFAULT_INDEX"}},
	{variables: []string{"UV_EXTRA_INDEX_URL"}},
	{variables: []string{"RUSTUP_DIST_SERVER"}},
}

func (d *discovery) addSettings() {
	// A sandbox sees none of these files, which may hold tokens. Later ones win.
	files := map[string]map[string]string{
		"go":  readSettings(d.folder("", ".config/go/env")),
		"npm": readSettings("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", d.folder("", ".npmrc")),
		"pip": readSettings("/etc/pip.conf", d.folder("", ".pip/pip.conf"), d.folder("", ".config/pip/pip.conf")),
	}
	for _, name := range plainVariables {
		if value := cmp.Or(d.env[name], files["go"][name]); value != "" {
			d.result.Env[name] = value
		}
	}
	for _, setting := range mirrorSettings {
		var value string
		for _, name := range setting.variables {
			value = cmp.Or(value, d.env[name])
		}
		if value, hosts := withoutCredentials(cmp.Or(value, files[setting.tool][setting.key])); value != "" {
			d.result.Env[setting.variables[0]] = value
			d.result.Mirrors = append(d.result.Mirrors, hosts...)
		}
	}

	for _, name := range BundleVariables {
		d.result.Env[name] = target.CABundle
		// The system's own bundle is always included, so any other says more.
		if path := d.folder(name, ""); d.result.CABundle == "" && path != "" && d.exists(path) && d.resolve(path) != d.resolve(target.CABundle) {
			d.result.CABundle = path
		}
	}
}

// readSettings reads "key = value" lines, in any section.
func readSettings(paths ...string) map[string]string {
	const maxBytes = 1 << 20
	settings := map[string]string{}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxBytes {
			continue
		}
		content, _ := os.ReadFile(path)
		for line := range strings.Lines(string(content)) {
			if key, value, ok := strings.Cut(line, "="); ok {
				settings[strings.ReplaceAll(strings.TrimSpace(key), "_", "-")] = strings.Trim(strings.TrimSpace(value), `"'`)
			}
		}
	}
	return settings
}

var (
	// listItem is one item with the separator after it.
	listItem = regexp.MustCompile(`([^\s,|]+)([\s,|]*)`)
	// keyword is an item that is no URL: direct, off, or a checksum database with its public key.
	keyword = regexp.MustCompile(`^(direct|off|[a-z0-9-]+(\.[a-z0-9-]+)+(\+[0-9a-f]+\+[A-Za-z0-9+/=]+)?)$`)
)

// withoutCredentials keeps the keywords and plain HTTP URLs of a list, and returns
// the URLs' hosts. If it drops something and no URL is left, it drops the whole
// list, so that the tool falls back on its default.
func withoutCredentials(list string) (kept string, hosts []string) {
	dropped := false
	for _, item := range listItem.FindAllStringSubmatch(list, -1) {
		address, err := url.Parse(item[1])
		switch {
		case keyword.MatchString(item[1]):
		case err == nil && slices.Contains([]string{"http", "https"}, address.Scheme) && address.Hostname() != "" &&
			!strings.ContainsAny(item[1], "@?#$"):
			hosts = append(hosts, strings.ToLower(address.Host))
		default:
			dropped = true
			continue
		}
		kept += item[0]
	}
	// A password with a separator in it falls into pieces, and the first may pass for a URL.
	if dropped && (len(hosts) == 0 || splitsUserinfo.MatchString(list)) {
		return "", nil
	}
	return strings.TrimRight(kept, " \t\r\n,|"), hosts
}

var splitsUserinfo = regexp.MustCompile(`[\s,|][^\s,|/]*@`)
