package yamldoc

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"agentos/internal/domain"
)

// Path leads to a value, by keys (string) and places in lists (int).
type Path []any

// To returns a longer path.
func (p Path) To(steps ...any) Path { return slices.Concat(p, steps) }

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		if key, isKey := step.(string); isKey {
			text.WriteString("." + strings.Trim(Quote(key), `"`))
		} else {
			fmt.Fprintf(&text, "[%d]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Quote shows a name from the file, however long or odd it is.
func Quote(name string) string {
	const longest = 80
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "") + "…"
	}
	return strconv.Quote(name)
}

const maxFaults = 100

type fault struct {
	line int
	text string
}

// FaultOnLine notes a fault that belongs to no path.
func (d *Doc) FaultOnLine(line int, text string) {
	if !d.full() {
		d.faults = append(d.faults, fault{line, text})
	}
}

// full counts a fault if there is no room to tell it.
func (d *Doc) full() bool {
	if len(d.faults) < maxFaults {
		return false
	}
	d.untold++
	return true
}

// Fault notes what is wrong at a path. Only the first fault at a path is kept, as others follow from it.
func (d *Doc) Fault(at Path, format string, args ...any) {
	if place := at.String(); !d.faulty[place] && !d.full() {
		d.faulty[place] = true
		line, _ := d.find(at)
		d.FaultOnLine(line, place+": "+fmt.Sprintf(format, args...))
	}
}

// Unknown notes a name that is none of the known ones, with the one that was likely meant.
func (d *Doc) Unknown(at Path, kind, name string, known iter.Seq[string]) {
	if !d.full() {
		d.Fault(at, "there is no %s %s%s", kind, Quote(name), Hint(name, known))
	}
}

// Err returns all faults as one Problem, or nil.
func (d *Doc) Err() error {
	if len(d.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(d.faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	var list strings.Builder
	for _, f := range d.faults {
		fmt.Fprintf(&list, "\n  %s:%d: %s", d.name, f.line, f.text)
	}
	if d.untold > 0 {
		fmt.Fprintf(&list, "\n  and %d more", d.untold)
	}
	return domain.Problemf(domain.CodeInvalid, "%s has %s:%s", d.name, domain.Count(len(d.faults)+d.untold, "mistake"), &list).
		Then("Nothing was changed. To see every key, run: agentos schema")
}

// Hint continues a sentence about an unknown name: with the nearest known one, or else all if they are few.
func Hint(name string, known iter.Seq[string]) string {
	const few = 12
	names := slices.Sorted(known)
	best, within := "", min(len(name)/3+1, 4)
	for _, candidate := range names {
		if max(len(name)-len(candidate), len(candidate)-len(name)) > within || len(name) > 128 {
			continue
		}
		if edits := distance(strings.ToLower(name), strings.ToLower(candidate)); edits <= within {
			best, within = candidate, edits-1
		}
	}
	switch {
	case best != "":
		return "; did you mean " + Quote(best) + "?"
	case len(names) > 0 && len(names) <= few:
		return "; there are: " + domain.Headline(strings.Join(names, ", "), 200)
	}
	return ""
}

// distance counts the bytes to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
