package claude

import "agentos/internal/backend/harness"

const version = "2.1.358"

// Release is the one that AgentOS is tested with.
var Release = harness.Release{
	Backend: Name, Title: "Claude Code", Version: version, Program: "claude", Terms: "Anthropic's terms apply to it",
	Packages: map[string][]harness.Package{
		"amd64": {npm("x64", "hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA==")},
		"arm64": {npm("arm64", "Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg==")},
	},
}

func npm(processor, sha512 string) harness.Package {
	return harness.Package{Name: "@anthropic-ai/claude-code-linux-" + processor, Version: version, SHA512: sha512, Files: []string{"claude"}}
}
