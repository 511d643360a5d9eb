package settings_test

import (
	"encoding/json"
	"testing"

	"agentos/internal/settings"
)

func FuzzNoFileTakesALimitAway(f *testing.F) {
	for _, text := range []string{
		"", "dailyBudget: $2.50\nconcurrency: 3", "sandbox: {memory: 1.5GiB, disk: 0, output: null, idle: 90s}", "sandbox:\nretention: {logDays: 7}",
		"prices: {m: {input: 1, output: 2}}", "providers: {o: {url: 'http://localhost/v1', models: {m: {free: true}}}}", "publicUrl: HTTPS://a.example:443/",
		"targets: {d: {kind: docker, cpus: .nan}}", "routing: {accounts: {anthropic: {concurrency: 4}}}\npolicy: {deny: [network.open]}",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		s, err := settings.Parse(content, settings.Defaults(8<<30))
		if err != nil {
			return
		}
		box := s.Sandbox
		if min(box.Memory, box.Disk, box.Output) < 1<<20 || min(box.Idle, box.Wait, box.Lifetime, box.Checkpoint) <= 0 || min(box.Processes, s.Concurrency) < 1 || s.DailyBudget <= 0 {
			t.Errorf("%q gives %+v", content, s)
		}
		if _, err := json.Marshal(s); err != nil {
			t.Errorf("the API cannot show what %q gives: %v", content, err)
		}
	})
}
