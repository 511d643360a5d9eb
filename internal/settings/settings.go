// Package settings reads config.yml, in which the operator overrides the server's defaults.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/policy"
	"agentos/internal/project/yamldoc"
	"agentos/internal/route"
)

// Settings are the server's. The field names are the keys of config.yml.
type Settings struct {
	DailyBudget Dollars `yaml:"dailyBudget" json:"dailyBudget"` // for all runs together, per UTC day
	// Concurrency is how many sandboxes run at a time. The rest queue.
	Concurrency int                 `yaml:"concurrency" json:"concurrency"`
	Sandbox     Sandbox             `yaml:"sandbox" json:"sandbox"`
	Prices      budget.Prices       `yaml:"prices" json:"prices"`
	Endpoints   map[string]Endpoint `yaml:"providers" json:"providers,omitempty"`
	Policy      domain.Policy       `yaml:"policy" json:"policy"` // the organization's, above every project's
	Targets     map[string]Target   `yaml:"targets" json:"targets,omitempty"`
	Routing     route.Config        `yaml:"routing" json:"routing"`
	// PublicURL is where browsers reach the server, if that is through a proxy or a tunnel.
	PublicURL Origin `yaml:"publicUrl" json:"publicUrl"`
	// PushHosts are push services of the operator's own, which may have private addresses.
	PushHosts   []string    `yaml:"pushHosts" json:"pushHosts,omitempty"`
	Retention   Retention   `yaml:"retention" json:"retention"`
	Postmortems Postmortems `yaml:"postmortems" json:"postmortems"`
}

// Retention says for how many days after its end a run keeps each part.
type Retention struct {
	LogDays      int  `yaml:"logDays" json:"logDays"`           // what agents said and printed, and work that was not delivered
	EvidenceDays int  `yaml:"evidenceDays" json:"evidenceDays"` // the logs of checks, which a proof needs
	RunDays      int  `yaml:"runDays" json:"runDays"`           // the run itself, but never less than the two above
	KeepAll      bool `yaml:"keepAll" json:"keepAll"`
}

// Sandbox bounds each one.
type Sandbox struct {
	Memory    Size            `yaml:"memory" json:"memory"`
	Processes int             `yaml:"processes" json:"processes"`
	Disk      Size            `yaml:"disk" json:"disk"`
	Output    Size            `yaml:"output" json:"output"`
	Idle      domain.Duration `yaml:"idle" json:"idle"`
	Wait      domain.Duration `yaml:"wait" json:"wait"` // for the operator, before the sandbox is given up
	// Lifetime is how long an agent keeps one sandbox, before its work goes on in a fresh one.
	Lifetime domain.Duration `yaml:"lifetime" json:"lifetime"`
	// Checkpoint is the time between two checkpoints of a running agent.
	Checkpoint domain.Duration `yaml:"checkpoint" json:"checkpoint"`
}

// Dollars is Money as people write it in YAML.
type Dollars domain.Money

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Dollars) UnmarshalText(text []byte) error {
	amount, err := domain.ParseMoney(strings.TrimPrefix(string(text), "$"))
	*d = Dollars(amount)
	return err
}

// MarshalJSON writes a number.
func (d Dollars) MarshalJSON() ([]byte, error) { return domain.Money(d).MarshalJSON() }

// UnmarshalJSON reads one.
func (d *Dollars) UnmarshalJSON(data []byte) error { return d.UnmarshalText(data) }

// Size is a number of bytes, written like 512MiB or 4 GB.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < 1<<20 || size > 1<<60 || bytes.ContainsRune(text, ',') {
		return fmt.Errorf("%q is not a size of 1MiB or more, such as 512MiB or 1.5GiB", text)
	}
	*s = Size(size)
	return nil
}

// MarshalText writes the largest unit that loses nothing.
func (s Size) MarshalText() ([]byte, error) {
	switch {
	case s%(1<<30) == 0:
		return fmt.Appendf(nil, "%dGiB", s>>30), nil
	case s%(1<<20) == 0:
		return fmt.Appendf(nil, "%dMiB", s>>20), nil
	}
	return fmt.Appendf(nil, "%dB", s), nil
}

// Defaults suit a machine with that much memory. A sandbox is reckoned at 1 GiB,
// which holds a harness and a build, and one more is left for everything else.
func Defaults(memory int64) Settings {
	const gib = 1 << 30
	return Settings{
		DailyBudget: Dollars(100 * domain.Dollar),
		Concurrency: int(max(1, (memory+gib/2)/gib-1)),
		Postmortems: defaultPostmortems,
		Retention:   Retention{LogDays: 30, EvidenceDays: 365, RunDays: 730},
		Sandbox: Sandbox{
			Memory: Size(min(8*gib, memory*3/4>>20<<20)), Processes: 4096, Disk: 20 * gib, Output: 256 << 20,
			Idle: domain.Duration(30 * time.Minute), Wait: domain.Duration(5 * time.Minute),
			Lifetime: domain.Duration(4 * time.Hour), Checkpoint: domain.Duration(10 * time.Minute),
		},
	}
}

// Parse lays the content of config.yml over defaults.
func Parse(content []byte, defaults Settings) (Settings, error) {
	doc, err := yamldoc.Parse(FileName, content)
	if err == nil {
		err = doc.Err()
	}
	if err != nil {
		return defaults, err
	}
	s := defaults
	if err := doc.Unmarshal(&s); err != nil {
		return defaults, err
	}
	if s.DailyBudget <= 0 || s.Concurrency <= 0 || s.Sandbox.Processes <= 0 || min(s.Sandbox.Idle, s.Sandbox.Wait, s.Sandbox.Lifetime, s.Sandbox.Checkpoint) <= 0 {
		return defaults, errors.New("dailyBudget, concurrency, and the sandbox's processes, idle, wait, lifetime and checkpoint must be above zero")
	}
	if keep := s.Retention; min(keep.LogDays, keep.EvidenceDays, keep.RunDays) < 1 || max(keep.LogDays, keep.EvidenceDays, keep.RunDays) > 36_500 {
		return defaults, errors.New("retention's days must be from 1 to 36500; to prune nothing, set keepAll: true")
	}
	if err := policy.Validate(s.Policy); err != nil {
		return defaults, err
	}
	if err := errors.Join(s.Postmortems.check(), s.checkProviders(), s.checkTargets()); err != nil {
		return defaults, err
	}
	s.Prices, err = budget.DefaultPrices().With(s.Prices)
	if err == nil {
		err = s.Routing.Validate(s.Providers())
	}
	return s, err
}
