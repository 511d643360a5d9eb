package codex

import "agentos/internal/backend/harness"

const version = "0.177.4"

// Release is the one that AgentOS is tested with.
var Release = harness.Release{
	Backend: Name, Title: "Codex", Version: version, Program: "codex", Companions: []string{"codex-code-mode-host", "rg"}, Terms: "It is OpenAI's, under Apache-2.0",
	Packages: map[string][]harness.Package{
		"amd64": {npm("x64", "x86_64", "DRvCCqRt4krDATyxcEYVHHniCshGkSlDOAyZXp0APe1y9F3ZFlDnNKZSnGVtQVUPhjR/h5t4GeT8jCp/kUnfFw==")},
		"arm64": {npm("arm64", "aarch64", "vjnkpPe0ZsQRgJSin3gjQ7pxkwXwjNKl6JCVna1aATurelz76ezktRGvjhkZY+T8GK/bGsjFiBgVAtOXt1nM1Q==")},
	},
}

func npm(processor, triple, sha512 string) harness.Package {
	dir := "vendor/" + triple + "-unknown-linux-musl/"
	return harness.Package{
		Name: "@openai/codex", Version: version + "-linux-" + processor, SHA512: sha512,
		Files: []string{dir + "bin/codex", dir + "bin/codex-code-mode-host", dir + "codex-path/rg"},
	}
}
