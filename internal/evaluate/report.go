package evaluate

import (
	"encoding/json"
	"io"
	"maps"
	"slices"

	"agentos/internal/domain"
)

// Sighting is what an evaluation's report shows of one check.
type Sighting struct {
	// Took is how long it last took to pass, or zero if it never did.
	Took domain.Duration
	// Flaky says that it both passed and failed on the base, and FlakyTests names the tests that did.
	Flaky      bool
	FlakyTests []string
}

// Sightings reads an evaluation's report, by criterion.
func Sightings(report io.Reader) (map[string]Sighting, error) {
	var passes series
	if err := json.NewDecoder(report).Decode(&passes); err != nil {
		return nil, err
	}
	all, first := map[string]Sighting{}, map[string]observation{}
	for _, p := range passes {
		for _, seen := range p.Checks {
			sighting := all[seen.ID]
			if seen.passed() {
				sighting.Took = max(seen.Took, 1)
			}
			if before, repeated := first[seen.ID]; repeated && p.Tree == onBase {
				sighting.FlakyTests = slices.DeleteFunc(slices.Sorted(maps.Keys(seen.Tests.Tests)), func(name string) bool {
					was, is := before.Tests.Tests[name], seen.Tests.Tests[name]
					return was == is || was == "" || was == domain.TestSkipped || is == domain.TestSkipped
				})
				sighting.Flaky = before.passed() != seen.passed() || len(sighting.FlakyTests) > 0
			} else if p.Tree == onBase {
				first[seen.ID] = seen
			}
			all[seen.ID] = sighting
		}
	}
	return all, nil
}
