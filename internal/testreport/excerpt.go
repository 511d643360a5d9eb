package testreport

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const (
	maxExcerptLine = 1000
	linesBefore    = 3  // kept above a sign of failure
	linesAfter     = 25 // and below it
	omission       = "[...]"
)

var (
	// noise is a line about a test that passed or was skipped, or about routine progress.
	noise = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`PASS$`, `ok  \t`, `\?   \t`, `go: downloading `, `testing: warning: no tests to run`,
		`(?:\[gw\d+\] \[ *\d+%\] )?(?:PASSED|XFAIL|XPASS|SKIPPED) `, `\S+::\S.* (?:PASSED|SKIPPED|XFAIL|XPASS)\b`,
		`.*\.\.\. (?:ok|OK|ignored.*|skipped .*)$`, `test result: ok\.`, ` +Creating table \w+$`, `running \d+ tests?$`,
		` +(?:Compiling|Downloaded|Downloading|Finished|Updating|Locking|Blocking) `,
		` *PASS `, ` *[✓✔√○↓﹣∅] `, ` *# Subtest: `,
	}, "|") + `)`)
	failureSign = regexp.MustCompile(`FAIL|ERROR|[Ee]rror\b|Exception\b|panic|Traceback|[Aa]ssert|not ok |[✕×✖✘●]|^E  |^_{3,} .* _{3,}$|^\S+:\d+(:\d+)?: |^ +\d+\) `)
)

// Excerpt returns at most limit bytes of a failing check's output: without what passing tests
// printed and, if that is still too long, the first failures and the end. The text is valid
// UTF-8 with no terminal escapes.
func Excerpt(output []byte, limit int) string {
	lines := untangle(readableLines(output))
	if quiet := dropNoise(dropMochaOutline(dropPassingGoTests(lines))); len(quiet) > 0 {
		lines = quiet
	}
	whole := strings.TrimSpace(strings.Join(lines, "\n"))
	if len(whole) <= limit {
		return whole
	}
	if short := shorten(lines, limit); short != "" {
		return short
	}
	return strings.ToValidUTF8(whole[len(whole)-max(limit, 0):], "")
}

// readableLines splits output into clean lines, and turns go test's JSON back into its text.
func readableLines(output []byte) []string {
	var lines []string
	for raw := range bytes.Lines(output) {
		line := cleanLine(raw)
		if event, ok := goEvent(line); ok {
			if line = cleanLine([]byte(event.Get("Output").Str)); line == "" {
				continue
			}
		}
		if len(line) > maxExcerptLine { // the end of a line is as likely to matter as its start
			line = clip(line, maxExcerptLine/2) + omission + strings.ToValidUTF8(line[len(line)-maxExcerptLine/2:], "")
		}
		lines = append(lines, line)
	}
	return lines
}

// dropPassingGoTests removes progress lines, and the logs that only -v shows.
func dropPassingGoTests(lines []string) []string {
	drop := make([]bool, len(lines))
	logs := map[string][]int{}
	speaker := ""
	for i, line := range lines {
		if m := goProgress.FindStringSubmatch(line); m != nil {
			speaker, drop[i] = m[2], true
		} else if m := matchAfter(goResult, "--- ", line); m != nil {
			if m[1] != "FAIL" {
				for _, logged := range append(logs[m[2]], i) {
					drop[logged] = true
				}
			}
			delete(logs, m[2])
			speaker = ""
		} else if goPackage.MatchString(line) {
			clear(logs)
			speaker = ""
		} else if speaker != "" {
			logs[speaker] = append(logs[speaker], i)
		}
	}
	var kept []string
	for i, line := range lines {
		if !drop[i] {
			kept = append(kept, line)
		}
	}
	return kept
}

// dropMochaOutline removes the indented list of suites above Mocha's totals. Its titles look
// like failures ("should throw an error"), and the real ones are repeated below.
func dropMochaOutline(lines []string) []string {
	var kept []string
	start := 0 // in kept, of what may be outline
	inFailures := false
	for _, line := range lines {
		if mochaPassing.MatchString(line) {
			flush := slices.DeleteFunc(kept[start:], func(above string) bool { return above == "" || indentOf(above) >= 2 })
			kept, inFailures = kept[:start+len(flush)], true
		}
		kept = append(kept, line)
		if inFailures {
			// They last until npm or a task's label announces another run.
			announces := indentOf(line) == 0 && (strings.HasPrefix(line, "> ") || strings.HasSuffix(line, ":"))
			start, inFailures = len(kept), !announces
		}
	}
	return kept
}

var tapPassed = regexp.MustCompile(`^ *ok \d+\b`)

func dropNoise(lines []string) []string {
	var kept []string
	for i := 0; i < len(lines); i++ {
		switch line := lines[i]; {
		case tapPassed.MatchString(line):
			// Its details follow, indented, from "---" to "...".
			if i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == "---" {
				for i+1 < len(lines) && indentOf(lines[i+1]) > indentOf(line) && strings.TrimSpace(lines[i]) != "..." {
					i++
				}
			}
		case line == "" && (len(kept) == 0 || kept[len(kept)-1] == ""), noise.MatchString(line):
		default:
			kept = append(kept, line)
		}
	}
	return kept
}

// shorten spends a quarter of the limit on the end, then what it can on failures from the
// top, then the remainder on more of the end.
func shorten(lines []string, limit int) string {
	const gapCost = len(omission) + 1
	keep := make([]bool, len(lines))
	left := limit - gapCost
	take := func(i, reserve int) bool {
		if cost := len(lines[i]) + 1; !keep[i] && cost <= left-reserve {
			keep[i] = true
			left -= cost
		}
		return keep[i]
	}
	takeEnd := func(reserve int) {
		for i := range slices.Backward(lines) {
			if !take(i, reserve) {
				return
			}
		}
	}
	takeEnd(left * 3 / 4)
failures:
	for i, line := range lines {
		if !failureSign.MatchString(line) {
			continue
		}
		first := max(0, i-linesBefore)
		if first > 0 && !keep[first-1] && !keep[first] {
			left -= gapCost
		}
		if !take(i, 0) {
			break
		}
		for j := first; j < min(len(lines), i+linesAfter+1); j++ {
			if !take(j, gapCost) {
				break failures
			}
		}
	}
	takeEnd(0)

	var kept []string
	for i, line := range lines {
		if keep[i] {
			kept = append(kept, line)
		} else if i == 0 || keep[i-1] {
			kept = append(kept, omission)
		}
	}
	if !slices.Contains(keep, true) {
		return ""
	}
	return clip(strings.TrimSpace(strings.Join(kept, "\n")), limit)
}
