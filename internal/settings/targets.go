package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"agentos/internal/domain"
)

// Target is an entry under targets: one to add, or what the operator says of one that is there already.
type Target struct {
	// Kind says what to add. An entry without one describes this machine's own target, or a worker.
	Kind string `yaml:"kind" json:"kind,omitempty"`
	// Disabled keeps new work off it.
	Disabled     bool     `yaml:"disabled" json:"disabled,omitempty"`
	Runner       string   `yaml:"runner" json:"runner,omitempty" enum:"local,cloud"`
	Region       string   `yaml:"region" json:"region,omitempty"`
	Labels       []string `yaml:"labels" json:"labels,omitempty"`
	Capacity     int      `yaml:"capacity" json:"capacity,omitempty"`
	PricePerHour Dollars  `yaml:"pricePerHour" json:"pricePerHour,omitempty"` // of one sandbox

	Engine `yaml:",inline"`
}

// targetKinds are the kinds that an entry can add.
var targetKinds = []string{Docker, Kubernetes}

// MaxPricePerHour is far above any machine's.
const MaxPricePerHour = 10_000 * domain.Dollar

func (s Settings) checkTargets() error {
	for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
		if err := s.Targets[name].Check(name); err != nil {
			return fmt.Errorf("the target %q: %w", name, err)
		}
	}
	return nil
}

// Check refuses what no target can be called or be like.
func (t Target) Check(name string) error {
	unplain := func(word string) bool { return !plainName.MatchString(word) }
	switch {
	case unplain(name) || t.Region != "" && unplain(t.Region) || slices.ContainsFunc(t.Labels, unplain) || len(t.Labels) > 32:
		return errors.New("its name, its region and each of at most 32 labels must be 1 to 40 lower-case letters, digits and dashes")
	case t.Kind != "" && !slices.Contains(targetKinds, t.Kind):
		return fmt.Errorf("kind is %q, which is not one of %q", t.Kind, targetKinds)
	case t.Runner != "" && t.Runner != domain.RunnerLocal && t.Runner != domain.RunnerCloud:
		return errors.New("runner is local or cloud")
	case t.Capacity < 0 || t.PricePerHour < 0 || domain.Money(t.PricePerHour) > MaxPricePerHour:
		return fmt.Errorf("its capacity cannot be below zero, and its price must be from 0 to %s an hour", MaxPricePerHour)
	}
	return t.check(t.Kind)
}
