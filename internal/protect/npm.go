package protect

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// script is an entry under "scripts" in a folder's package.json.
type script struct{ dir, name string }

// anyDir stands for every package of a workspace.
const anyDir = "*"

var (
	packageManagers = []string{"npm", "pnpm", "yarn", "bun"}
	runnerKeys      = []string{"jest", "mocha", "ava", "tap", "vitest", "c8", "nyc", "jasmine"}
	testScript      = regexp.MustCompile(`^(pre|post)?test($|[:_-])`)
)

func (r *reach) packageManager(program string, args []string, at site) {
	folderOptions := []string{"--prefix", "-C", "--dir", "--cwd"}
	memberOptions := []string{"-w", "--workspace", "--filter", "-F"}
	for _, folder := range optionValues(args, folderOptions...) {
		if dir, ok := resolve(at.dir, folder); ok {
			at.dir = dir
			r.enter(dir)
		}
	}
	valued := slices.Concat(folderOptions, memberOptions)
	operands := skipOptions(args, valued...)
	inMembers := slices.ContainsFunc(args, func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return slices.Contains(memberOptions, option) || slices.Contains([]string{"-r", "--recursive", "--workspaces", "-ws"}, option)
	})
	if len(operands) > 2 && (operands[0] == "workspace" || operands[0] == "workspaces") {
		inMembers, operands = true, skipOptions(operands[2:])
	}
	if len(operands) > 0 && (operands[0] == "run" || operands[0] == "run-script") {
		operands = skipOptions(operands[1:], valued...)
	}
	if len(operands) == 0 {
		return
	}
	name := operands[0]
	if name == "t" {
		name = "test"
	}
	if inMembers {
		r.scripts[script{anyDir, name}] = true
	}
	if !r.script(name, at) && program != "npm" { // the others also run programs and files
		r.call(operands, &at)
		r.run(name, false, at)
	}
}

// scriptRunner follows the programs whose arguments are the names of scripts.
func (r *reach) scriptRunner(program string, args []string, at site) {
	for _, arg := range args {
		switch program {
		case "run-s", "run-p", "npm-run-all", "concurrently":
			for _, scripts := range r.scriptsIn(at.dir) {
				if !r.affords(len(scripts)) {
					return
				}
				for name := range scripts {
					if matched, _ := path.Match(strings.TrimPrefix(arg, "npm:"), name); matched {
						r.script(name, at)
					}
				}
			}
		case "turbo", "lerna", "nx":
			r.scripts[script{anyDir, arg}] = true
		}
	}
}

// script follows a package.json script with its hooks, and reports whether it exists.
func (r *reach) script(name string, at site) bool {
	for _, scripts := range r.scriptsIn(at.dir) {
		if isPlaceholder(scripts[name]) {
			continue
		}
		if r.once("script " + at.dir + unknown + name) {
			r.scripts[script{at.dir, name}] = true
			for _, step := range []string{"pre" + name, name, "post" + name} {
				r.shell(gjson.ParseBytes(scripts[step]).Str, at)
			}
		}
		return true
	}
	return false
}

func (r *reach) calls(dir, name string) bool {
	return r.scripts[script{dir, name}] || r.scripts[script{anyDir, name}]
}

// scriptsIn returns a folder's scripts as each commit has them.
func (r *reach) scriptsIn(dir string) []object {
	if r.packages[dir] == nil && r.affords(len(dir)) {
		for _, commit := range r.commits {
			text := read(commit, path.Join(dir, "package.json")).text
			scripts := parseObject(text[:min(len(text), maxSettings)])["scripts"]
			r.effort += len(scripts)
			r.packages[dir] = append(r.packages[dir], parseObject(string(scripts)))
		}
	}
	return r.packages[dir]
}

// isPlaceholder is true for a missing script, and for the failing one that npm init writes.
func isPlaceholder(command json.RawMessage) bool {
	return command == nil || strings.Contains(string(command), "no test specified") && strings.Contains(string(command), "exit 1")
}

// object is a JSON object whose values keep their text, because the order of "exports" matters.
type object map[string]json.RawMessage

// parseObject reads what it can of broken JSON. Of two equal keys the last wins, as it does for Node.
func parseObject(text string) object {
	fields := object{}
	if parsed := gjson.Parse(text); parsed.IsObject() {
		parsed.ForEach(func(key, value gjson.Result) bool {
			fields[key.Str] = json.RawMessage(value.Raw)
			return true
		})
	}
	return fields
}

// copyKeys makes the selected keys of o those of donor, and reports whether that changed any.
func (o object) copyKeys(donor object, selected func(key string) bool) bool {
	changed := false
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(o)), maps.Keys(donor)) {
		if !selected(key) || reflect.DeepEqual(decoded(o[key]), decoded(donor[key])) {
			continue
		}
		changed = true
		if o[key] = donor[key]; donor[key] == nil {
			delete(o, key)
		}
	}
	return changed
}

// decoded returns a value, or its text if it is broken.
func decoded(text json.RawMessage) (value any) {
	if text != nil && json.Unmarshal(text, &value) != nil {
		return text
	}
	return value
}

// packageGrafter protects the runners' keys, the test scripts and the scripts that a check calls.
// A called script that the base lacks stays, and the runners' keys stay with a first "test" script.
func (c *comparison) packageGrafter(dir string) grafter {
	return func(donor, target string) (string, bool) {
		from, to := parseObject(donor), parseObject(target)
		fromScripts, toScripts := parseObject(string(from["scripts"])), parseObject(string(to["scripts"]))
		isNew := func(name string) bool { return c.onBoth.calls(dir, name) && isPlaceholder(fromScripts[name]) }
		scriptsChanged := toScripts.copyKeys(fromScripts, func(name string) bool {
			main := strings.TrimPrefix(strings.TrimPrefix(name, "pre"), "post")
			if isNew(name) || isNew(main) {
				return false
			}
			return testScript.MatchString(name) || c.onBase.calls(dir, name) || c.onBase.calls(dir, main)
		})
		keysChanged := !isNew("test") && to.copyKeys(from, func(key string) bool { return slices.Contains(runnerKeys, key) })
		if !scriptsChanged && !keysChanged {
			return target, true
		}
		if scriptsChanged {
			to["scripts"] = json.RawMessage(marshal(toScripts))
		}
		text := marshal(to)
		return text, text != "" && json.Valid([]byte(target))
	}
}

// marshal returns "" for an object with a broken value, and for one that sprawls.
func marshal(o object) string {
	compact, err := json.Marshal(o)
	var text bytes.Buffer
	if err != nil || sprawls(decoded(compact)) || json.Indent(&text, compact, "", "  ") != nil {
		return ""
	}
	return text.String() + "\n"
}
