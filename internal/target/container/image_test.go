package container

import (
	"fmt"
	"testing"

	"agentos/internal/domain"
	"agentos/internal/target"
)

func TestARepositorysImageComesBeforeTheTargetsAndItsLanguages(t *testing.T) {
	node, named := domain.Checkout{Setup: domain.Setup{Ecosystems: []string{"node (pnpm)", "go"}}}, domain.Checkout{Image: "named"}
	for _, c := range []struct {
		checkouts        []domain.Checkout
		configured, want string
	}{
		{nil, "", generalImage},
		{[]domain.Checkout{{}, node}, "", ecosystemImages["node"]},
		{[]domain.Checkout{node}, "configured", "configured"},
		{[]domain.Checkout{node, named}, "configured", "named"},
	} {
		if got := chooseImage(domain.Workspace{Checkouts: c.checkouts}, c.configured); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestOnlyMirrorsAndCertificatesOfTheOperatorsMachineReachAnImage(t *testing.T) {
	operators := domain.Toolchain{Path: []string{"/home/me/bin"}, Mounts: []string{"/home/me/bin"}, Env: map[string]string{
		"GOPROXY": "https://mirror.example", "SSL_CERT_FILE": target.CABundle, "RUSTUP_HOME": "/home/me/.rustup", "PYENV_VERSION": "3",
	}}
	env := []string{"PATH=/go/bin:/usr/bin", "RUSTUP_HOME=/usr/local/rustup", "GOPATH=/go", "HOSTNAME=x", "https_proxy=http://engine.example", "KUBERNETES_PORT=1"}
	got := furnished(operators, "image", "one", env)
	const want = "[/go/bin /usr/bin /usr/local/bin /bin] [] map[GOPROXY:https://mirror.example RUSTUP_HOME:/usr/local/rustup SSL_CERT_FILE:" + target.CABundle + "]"
	if got := fmt.Sprint(got.Path, got.Mounts, got.Env); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got.Digest != furnished(operators, "image", "one", env).Digest || got.Digest == furnished(operators, "image", "two", env).Digest {
		t.Error("the digest must change with the image's content, and only then")
	}
}
