package repo

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"mvdan.cc/sh/v3/syntax"

	"agentos/internal/domain"
)

// LendKey returns an Origin's SSH for a private key, until release is called. The key is in no file and no
// argument: ssh asks an agent in this process to sign. The host must have one of hostKeys or, if there are none,
// be in the server's own known_hosts. No unknown host is ever trusted.
func LendKey(privateKey string, hostKeys []string) (command string, release func(), err error) {
	key, err := ssh.ParseRawPrivateKey([]byte(strings.TrimSpace(privateKey) + "\n"))
	var signer ssh.Signer
	if err == nil {
		signer, err = ssh.NewSignerFromKey(key)
	}
	if err != nil {
		return "", nil, domain.Problemf(domain.CodeRepository, "the repository's sshKey is not a private key without a passphrase").
			Then("Make one with `ssh-keygen -t ed25519 -N '' -f key`, and store it with: agentos secret set NAME <key")
	}
	dir, err := os.MkdirTemp("", "agentos-ssh-")
	if err != nil {
		return "", nil, err
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	var known strings.Builder
	for _, hostKey := range hostKeys {
		known.WriteString("* " + hostKey + "\n")
	}
	ring := agent.NewKeyring()
	listener, err := net.Listen("unix", in("agent"))
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(dir))
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(ring, conn); _ = conn.Close() }() // it ends with ssh, which holds the other end
		}
	})
	release = func() { _ = listener.Close(); serving.Wait(); _ = ring.RemoveAll(); _ = os.RemoveAll(dir) }

	words := []string{"ssh", "-F", "/dev/null", "-i", in("key.pub")}
	options := []string{`IdentityAgent="` + in("agent") + `"`, "IdentitiesOnly=yes", "BatchMode=yes", "StrictHostKeyChecking=yes", "UpdateHostKeys=no", "ConnectTimeout=30"}
	if len(hostKeys) > 0 {
		options = append(options, `UserKnownHostsFile="`+in("known_hosts")+`"`, "GlobalKnownHostsFile=/dev/null")
	}
	for _, option := range options {
		words = append(words, "-o", option)
	}
	err = errors.Join(ring.Add(agent.AddedKey{PrivateKey: key}),
		os.WriteFile(in("key.pub"), ssh.MarshalAuthorizedKey(signer.PublicKey()), 0o600), os.WriteFile(in("known_hosts"), []byte(known.String()), 0o600))
	for i := 0; err == nil && i < len(words); i++ {
		words[i], err = syntax.Quote(words[i], syntax.LangPOSIX)
	}
	if err != nil {
		release()
		return "", nil, err
	}
	return strings.Join(words, " "), release, nil
}

// HostKey reads a line as ssh-keyscan prints it, or a public key alone, and returns the key.
func HostKey(line string) (string, bool) {
	key, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil || len(rest) > 0 {
		return "", false
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), true
}
