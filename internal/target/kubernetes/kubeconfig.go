package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v4"

	"agentos/internal/target/container"
)

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"

type kubeconfig struct {
	Current                   string `yaml:"current-context"`
	Contexts, Clusters, Users []entry
}

// entry is an item of any of the three lists.
type entry struct {
	Name    string
	Context struct{ Cluster, User string }
	Cluster cluster
	User    user
}

type cluster struct {
	Server        string
	ServerName    string `yaml:"tls-server-name"`
	Authority     string `yaml:"certificate-authority"`
	AuthorityData string `yaml:"certificate-authority-data"`
	Unverified    bool   `yaml:"insecure-skip-tls-verify"`
}

type user struct {
	Token           string
	TokenFile       string `yaml:"tokenFile"`
	Certificate     string `yaml:"client-certificate"`
	CertificateData string `yaml:"client-certificate-data"`
	Key             string `yaml:"client-key"`
	KeyData         string `yaml:"client-key-data"`
	Exec            struct {
		APIVersion string `yaml:"apiVersion"`
		Command    string
		Args       []string
		Env        []struct{ Name, Value string }
	}
}

func named(entries []entry, name string) (found entry) {
	for _, e := range entries {
		if e.Name == name {
			return e
		}
	}
	return found
}

func connect(file, contextName string) (container.API, error) {
	if file == "" {
		host := os.Getenv("KUBERNETES_SERVICE_HOST")
		if host == "" {
			return container.API{}, errors.New("no kubeconfig is named, and this is no Pod")
		}
		server := "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT"))
		return newAPI(serviceAccount, cluster{Server: server, Authority: "ca.crt"}, user{TokenFile: "token"})
	}
	var config kubeconfig
	content, err := os.ReadFile(file)
	if err != nil {
		return container.API{}, err
	}
	if yaml.Unmarshal(content, &config) != nil { // its words could quote a token
		return container.API{}, fmt.Errorf("%s is not a kubeconfig", file)
	}
	contextName = cmp.Or(contextName, config.Current)
	chosen := named(config.Contexts, contextName).Context
	found := named(config.Clusters, chosen.Cluster).Cluster
	if !strings.HasPrefix(found.Server, "https://") {
		return container.API{}, fmt.Errorf("%s has no context %q with an https server", file, contextName)
	}
	return newAPI(filepath.Dir(file), found, named(config.Users, chosen.User).User)
}

// newAPI takes relative paths to start at dir.
func newAPI(dir string, c cluster, u user) (container.API, error) {
	resolve := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	read := func(path, data string) ([]byte, error) {
		if data != "" || path == "" {
			return base64.StdEncoding.DecodeString(data)
		}
		return os.ReadFile(resolve(path))
	}
	config := &tls.Config{ServerName: c.ServerName, InsecureSkipVerify: c.Unverified}
	authority, authorityErr := read(c.Authority, c.AuthorityData)
	certificate, certificateErr := read(u.Certificate, u.CertificateData)
	key, keyErr := read(u.Key, u.KeyData)
	if len(authority) > 0 {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(authority)
	}
	if len(certificate) > 0 && keyErr == nil {
		config.Certificates = make([]tls.Certificate, 1)
		config.Certificates[0], keyErr = tls.X509KeyPair(certificate, key)
	}
	if u.TokenFile = resolve(u.TokenFile); strings.Contains(u.Exec.Command, "/") {
		u.Exec.Command = resolve(u.Exec.Command)
	}
	transport := &http.Transport{ // HTTP/1.1, which a WebSocket needs
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 15 * time.Second}).DialContext, TLSClientConfig: config,
		TLSHandshakeTimeout: 30 * time.Second, ResponseHeaderTimeout: time.Minute, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute,
	}
	client := &http.Client{
		Transport: &bearer{next: transport, user: u},
		CheckRedirect: func(*http.Request, []*http.Request) error {
			return errors.New("the cluster's address redirects, and the token is for it alone")
		},
	}
	return container.API{Client: client, URL: strings.TrimSuffix(c.Server, "/")}, cmp.Or(authorityErr, certificateErr, keyErr)
}

// bearer adds the user's token, and renews it every minute: a Pod's is rotated, and a cloud's expires.
type bearer struct {
	next http.RoundTripper
	user user

	mu      sync.Mutex
	token   string
	fetched time.Time
}

func (b *bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := b.current(request.Context())
	if err != nil {
		return nil, fmt.Errorf("get a token for the cluster: %w", err)
	}
	if token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return b.next.RoundTrip(request)
}

func (b *bearer) current(ctx context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.fetched) > time.Minute {
		token, err := b.user.token(ctx)
		if err != nil {
			return "", err
		}
		b.token, b.fetched = token, time.Now()
	}
	return b.token, nil
}

func (u user) token(ctx context.Context) (string, error) {
	if u.TokenFile != "" {
		token, err := os.ReadFile(u.TokenFile)
		return string(bytes.TrimSpace(token)), err
	}
	if u.Exec.Command == "" {
		return u.Token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	plugin := exec.CommandContext(ctx, u.Exec.Command, u.Exec.Args...)
	plugin.Env = append(os.Environ(), fmt.Sprintf(`KUBERNETES_EXEC_INFO={"apiVersion":%q,"kind":"ExecCredential","spec":{"interactive":false}}`, u.Exec.APIVersion))
	for _, variable := range u.Exec.Env {
		plugin.Env = append(plugin.Env, variable.Name+"="+variable.Value)
	}
	output, err := plugin.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", u.Exec.Command, err)
	}
	var credential struct{ Status struct{ Token string } }
	if json.Unmarshal(output, &credential) != nil || credential.Status.Token == "" {
		return "", fmt.Errorf("%s printed no token", u.Exec.Command)
	}
	return credential.Status.Token, nil
}
