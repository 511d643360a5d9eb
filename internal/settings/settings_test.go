package settings_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"agentos/internal/domain"
	"agentos/internal/settings"
)

const gib = 1 << 30

func TestConcurrencyFollowsMemory(t *testing.T) {
	for memory, want := range map[int64]int{gib / 2: 1, 2 * gib: 1, 8*gib - gib/4: 7, 64 * gib: 63} {
		if got := settings.Defaults(memory); got.Concurrency != want || int64(got.Sandbox.Memory) >= memory {
			t.Errorf("with %d bytes: %+v", memory, got)
		}
	}
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	const clean = "dailyBudget: 2.5\nsandbox:\n  memory: 2GiB\n  idle: 90s\nprices:\n  m: {input: 1, output: 2}\npolicy:\n  hosts: []\n"
	want, err := settings.Parse([]byte(clean), settings.Defaults(8*gib))
	if err != nil || want.DailyBudget != settings.Dollars(250*domain.Cent) || want.Sandbox.Memory != 2*gib || want.Sandbox.Processes == 0 ||
		want.Prices["m"].Output != 2*domain.Dollar || len(want.Prices) < 2 || want.Policy.Hosts == nil {
		t.Fatalf("got %+v, %v", want, err)
	}
	for name, text := range map[string]string{
		"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "markers": "---\n" + clean + "...\n",
		"quoted numbers": strings.NewReplacer("2.5", `"2.5"`, "input: 1", "input: '1'").Replace(clean) + "retention: {logDays: '30', keepAll: 'false'}\n",
		"a dollar sign":  strings.Replace(clean, "2.5", "$2.50", 1), "a space": strings.Replace(clean, "2GiB", "2 GiB", 1),
	} {
		got, err := settings.Parse([]byte(text), settings.Defaults(8*gib))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestASlipIsNamedAndHarmsNoRunningWork(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yml")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("concurrency: 3\n")
	file, err := settings.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"concurency: 4": "concurency", "dailyBudget: 0": "above zero", "dailyBudget: 1,50": "1,50", "sandbox: {memory: 512}": "not a size",
		"sandbox: {idle: 5}": "duration", "policy: {deny: [code.wirte]}": "code.wirte", "concurrency: 4\n---\nconcurrency: 5": "second document",
		"sandbox: {lifetime: 0s}": "above zero", "sandbox: {checkpoint: 0s}": "above zero",
		"prices: {m: {input: 1}}": `"m"`, strings.Repeat("#", 4<<20+1): "4 MiB",
	} {
		write(text + strings.Repeat("\n", len(want)))
		if _, err := file.Read(); err == nil || !strings.Contains(err.Error(), want) || file.Current().Concurrency != 3 {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
	write("concurrency: 12\n")
	if got, err := file.Read(); err != nil || got.Concurrency != 12 {
		t.Errorf("after mending: %+v, %v", got.Concurrency, err)
	}
}
