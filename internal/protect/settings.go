package protect

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// settingsGrafters cover the files that mix test settings with dependencies or build settings.
var settingsGrafters = map[string]grafter{
	"pyproject.toml": tomlGrafter(copyPyprojectSettings),
	"Cargo.toml":     tomlGrafter(copyCargoSettings),
	"bunfig.toml":    tomlGrafter(func(from, to table) { copyPaths(from, to, "test", "preload", "run") }),
	"setup.cfg":      blockGrafter(`^\[`, `^\[(tool:pytest|pytest|nosetests|tox:tox|testenv.*|coverage:.*)\]`),
	".npmrc":         blockGrafter(``, `(?i)^\s*["']?(script[-_]shell|node[-_]options|if[-_]present|shell[-_]emulator)\b`),
	".yarnrc":        blockGrafter(``, `^\s*"?script-shell\b`),
	// A block of YAML starts at a key in the first column.
	"pnpm-workspace.yaml": blockGrafter(`^[\w"']`, `^["']?(scriptShell|nodeOptions|shellEmulator)\b`),
}

// blockGrafter cuts a file into blocks at the lines that match start, and protects those whose first line matches protected.
func blockGrafter(start, protected string) grafter {
	starts, protects := regexp.MustCompile(start), regexp.MustCompile(protected)
	split := func(text string) (own []string, rest string) {
		var others strings.Builder
		inside := false
		for line := range strings.Lines(text) {
			if starts.MatchString(line) {
				inside = protects.MatchString(line)
			}
			if line = strings.TrimRight(line, " \t\r\n"); !inside {
				others.WriteString(line + "\n")
			} else if line != "" && strings.IndexAny(strings.TrimSpace(line), "#;") != 0 {
				own = append(own, line+"\n")
			}
		}
		return own, others.String()
	}
	return func(donor, target string) (string, bool) {
		wanted, _ := split(donor)
		present, rest := split(target)
		if slices.Equal(wanted, present) {
			return target, true
		}
		return rest + strings.Join(wanted, ""), true
	}
}

type table = map[string]any

// tomlGrafter writes the file anew when it must change, so its comments and layout are lost.
func tomlGrafter(copySettings func(from, to table)) grafter {
	return grafter(func(donor, target string) (string, bool) {
		from, _ := parseTOML(donor)
		to, valid := parseTOML(target)
		original, _ := parseTOML(target)
		if copySettings(from, to); reflect.DeepEqual(to, original) {
			// What could not be read may hold anything.
			return target, valid || donor == target
		}
		if reflect.DeepEqual(to, from) {
			if _, donorValid := parseTOML(donor); donorValid {
				return donor, true
			}
		}
		if sprawls(to) {
			return target, false
		}
		text, err := toml.Marshal(to)
		return string(text), valid && err == nil
	}).bounded(maxSettings)
}

var tomlHeader = regexp.MustCompile(`(?m)^\[`)

// parseTOML reports false for a broken document, and then returns the tables that are sound.
func parseTOML(text string) (table, bool) {
	const maxSalvagedTables = 200
	parsed := table{}
	if toml.Unmarshal([]byte(text), &parsed) == nil {
		return parsed, true
	}
	parsed = table{}
	sound, start := "", 0
	for _, header := range append(tomlHeader.FindAllStringIndex(text, maxSalvagedTables), []int{len(text)}) {
		longer, attempt := sound+text[start:header[0]], table{}
		if toml.Unmarshal([]byte(longer), &attempt) == nil {
			sound, parsed = longer, attempt
		}
		start = header[0]
	}
	return parsed, false
}

// copyPaths makes each dotted key of to what it is in from, absent included.
func copyPaths(from, to table, paths ...string) {
	for _, dotted := range paths {
		key, rest, nested := strings.Cut(dotted, ".")
		if !nested {
			if to[key] = from[key]; from[key] == nil {
				delete(to, key)
			}
			continue
		}
		innerFrom, _ := from[key].(table)
		innerTo, _ := to[key].(table)
		updated := table{}
		maps.Copy(updated, innerTo)
		copyPaths(innerFrom, updated, rest)
		if len(updated) > 0 {
			to[key] = updated
		} else if len(innerTo) > 0 {
			delete(to, key)
		}
	}
}

func copyPyprojectSettings(from, to table) {
	copyPaths(from, to, "tool.pytest", "tool.tox", "tool.coverage", "project.entry-points.pytest11", "tool.poetry.plugins.pytest11",
		"tool.pdm.scripts.test", "tool.poe.tasks.test", "tool.hatch.envs.default.scripts", "tool.hatch.envs.test.scripts")
}

func copyCargoSettings(from, to table) {
	if len(from) == 0 {
		return // a new crate has no earlier tests to switch off
	}
	copyPaths(from, to, "test", "package.autotests", "lib.test", "lib.doctest", "lib.harness", "profile.test")
	for _, kind := range []string{"bin", "example"} {
		before, _ := from[kind].([]any)
		after, _ := to[kind].([]any)
		for _, entry := range after {
			target, ok := entry.(table)
			if !ok {
				continue
			}
			var earlier table
			for _, candidate := range before {
				if candidate, ok := candidate.(table); ok && reflect.DeepEqual(candidate["name"], target["name"]) {
					earlier = candidate
				}
			}
			copyPaths(earlier, target, "test", "doctest", "harness")
		}
	}
}

var viteTestKey = regexp.MustCompile(`\btest["']?\s*:\s*\{`)

// graftViteConfig protects Vitest's "test: {...}" and leaves plugins and aliases as delivered.
func graftViteConfig(donor, target string) (string, bool) {
	wanted := "{}"
	if start, end := viteTestBlock(donor); end > 0 {
		wanted = donor[start:end]
	}
	start, end := viteTestBlock(target)
	if end == 0 {
		return target, wanted == "{}"
	}
	return target[:start] + wanted + target[end:], true
}

func viteTestBlock(text string) (start, end int) {
	key := viteTestKey.FindStringIndex(text)
	if key == nil {
		return 0, 0
	}
	start = key[1] - 1
	depth := 0
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return start, i + 1
			}
		}
	}
	return start, len(text)
}
