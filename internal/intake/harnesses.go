package intake

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/domain"
)

// Harnesses returns those that the server can install, by their backends' names.
func (in *Intake) Harnesses() (all []harness.Harness) {
	for _, name := range slices.Sorted(maps.Keys(in.Backends)) {
		if installable, ok := in.Backends[name].(backend.Installable); ok {
			all = append(all, installable.Harness())
		}
	}
	return all
}

// Harness returns the one that a backend runs.
func (in *Intake) Harness(name string) (harness.Harness, error) {
	var names []string
	for _, h := range in.Harnesses() {
		if names = append(names, h.Backend); h.Backend == name {
			return h, nil
		}
	}
	return harness.Harness{}, invalid("there is no harness %q to install", name).Then("Choose one of %s.", strings.Join(names, ", "))
}

// BackendState says what a backend can do on this server.
type BackendState struct {
	Name    string       `json:"name"`
	APIs    []domain.API `json:"apis" doc:"In which it can call a model, the best first."`
	Harness string       `json:"harness,omitempty" doc:"Its program on the server's machine."`
	Install string       `json:"install,omitempty" doc:"The command that installs its harness, if that is missing."`
}

// BackendStates describes every backend, by name.
func (in *Intake) BackendStates() (all []BackendState) {
	for _, name := range slices.Sorted(maps.Keys(in.Backends)) {
		state := BackendState{Name: name, APIs: append([]domain.API{}, in.Backends[name].Speaks()...)}
		if h, err := in.Harness(name); err == nil {
			if state.Harness, err = h.Find(in.Own["PATH"]); err != nil {
				state.Install = h.InstallCommand()
			}
		}
		all = append(all, state)
	}
	return all
}

// checkHarnesses is the doctor's finding. One harness is enough.
func (in *Intake) checkHarnesses(searchPath string) Finding {
	var found, missing []string
	for _, h := range in.Harnesses() {
		if program, err := h.Find(searchPath); err == nil {
			found = append(found, h.Title+" at "+program)
		} else {
			missing = append(missing, fmt.Sprintf("%v: %s", err, h.InstallCommand()))
		}
	}
	return Finding{Name: "harness", OK: len(found) > 0, Detail: cmp.Or(strings.Join(found, ", "), "none is installed"), Next: strings.Join(missing, "\n")}
}
