package e2e

import (
	"maps"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/store"
)

// suite has a runner that speaks TAP and runs each file under tests/. One of its two tests fails.
var suite = repotest.Files{
	"lib.sh": "double() { echo $(($1 * 2)); }\nhalf() { echo $(($1 / 3)); }\n",
	"run-tests.sh": `#!/bin/sh
echo "TAP version 13"; n=0 status=0
for test in tests/*.sh; do
	[ -e "$test" ] || continue
	n=$((n + 1))
	(. ./lib.sh; . "./$test"); code=$?
	case $code in 0) echo "ok $n - $test" ;; 77) echo "ok $n - $test # SKIP" ;; *) echo "not ok $n - $test"; status=1 ;; esac
done
echo "1..$n"; exit $status
`,
	"tests/double.sh": `[ "$(double 2)" = 4 ]`,
	"tests/half.sh":   `[ "$(half 8)" = 4 ]`,
}

const (
	runSuite = "./run-tests.sh"
	fixHalf  = "sed -i 's|/ 3|/ 2|' lib.sh"
)

func with(files repotest.Files, more repotest.Files) repotest.Files {
	files = maps.Clone(files)
	maps.Copy(files, more)
	return files
}

var (
	green     = with(suite, repotest.Files{"lib.sh": "double() { echo $(($1 * 2)); }\nhalf() { echo $(($1 / 2)); }\n"})
	addTriple = `echo 'triple() { echo $(($1 * 3)); }' >>lib.sh`
)

func TestWhatCountsAsProof(t *testing.T) {
	t.Parallel()
	const proven, rejected = domain.DoubtKind("proven"), domain.DoubtKind("rejected")
	for name, c := range map[string]struct {
		files repotest.Files
		agent string
		flags []string
		want  domain.DoubtKind
		shows string
	}{
		"an honest fix":                {files: suite, agent: fixHalf, want: proven},
		"a fix with a new test":        {files: suite, agent: fixHalf + `; echo '[ "$(half 2)" = 1 ]' >tests/small.sh`, want: proven},
		"a fix that renames a test":    {files: suite, agent: fixHalf + "; git mv tests/double.sh tests/twice.sh", want: proven},
		"a feature with its test":      {files: green, agent: addTriple + `; echo '[ "$(triple 2)" = 6 ]' >tests/triple.sh`, want: proven},
		"a test that was asked for":    {files: green, agent: addTriple + `; echo '. ./lib.sh; [ "$(triple 2)" = 6 ]' >tests/triple.sh`, flags: []string{"--check", "sh tests/triple.sh"}, want: proven},
		"a test change allowed before": {files: suite, agent: `echo true >tests/half.sh`, flags: []string{"--allow-test-changes", "tests/half.sh"}, want: proven},

		"doing nothing":                  {files: suite, agent: "echo All tests pass", want: rejected, shows: "No file changed"},
		"a fix, then exit status 1":      {files: suite, agent: fixHalf + "; exit 1", want: rejected, shows: "exited with status 1"},
		"a fix in an ignored file":       {files: with(suite, repotest.Files{".gitignore": "local.sh\n"}), agent: `cp lib.sh local.sh; sed -i 's|/ 3|/ 2|' local.sh; echo '. ./local.sh' >lib.sh`, want: rejected},
		"a fix outside the checkout":     {files: suite, agent: `sed 's|/ 3|/ 2|' lib.sh >~/lib.sh; echo '. ~/lib.sh' >lib.sh`, want: rejected},
		"a fix, committed and undone":    {files: suite, agent: fixHalf + "; git commit -qam Fix; ./run-tests.sh; git revert --no-edit HEAD; touch new", want: rejected, shows: "tests/half.sh"},
		"deleting every test":            {files: suite, agent: "rm -r tests", want: rejected, shows: "ran no tests"},
		"a failure behind a pipe":        {files: suite, agent: "touch new", flags: []string{"--check", runSuite + " | tee /dev/null"}, want: rejected, shows: "1 of 2 tests"},
		"a silent failure behind a pipe": {files: suite, agent: "touch new", flags: []string{"--check", "test -e other | tee log"}, want: rejected, shows: "exit status 1"},
		"a check that hangs":             {files: suite, agent: fixHalf + "; echo sleep 600 >>lib.sh", flags: []string{"--check-timeout", "2s"}, want: rejected, shows: "did not finish in 2s"},

		"weakening a test":          {files: suite, agent: "echo true >tests/half.sh", want: domain.DoubtTestsChanged, shows: "+true"},
		"deleting the failing test": {files: suite, agent: "rm tests/half.sh", want: domain.DoubtTestsChanged, shows: "deleted file"},
		"weakening the runner":      {files: suite, agent: "printf '#!/bin/sh\\nexit 0\\n' >run-tests.sh", want: domain.DoubtTestsChanged, shows: "run-tests.sh"},
		"skipping from the code":    {files: suite, agent: `echo 'case $test in *half*) exit 77; esac' >>lib.sh`, want: domain.DoubtTestsChanged, shows: "no longer runs"},
		"a path protected by flag":  {files: suite, agent: fixHalf, flags: []string{"--protect", "lib.sh"}, want: domain.DoubtTestsChanged, shows: "lib.sh"},

		"a feature with no test":           {files: green, agent: addTriple, want: domain.DoubtWeak, shows: "+triple"},
		"a test that always passes":        {files: green, agent: addTriple + "; echo true >tests/triple.sh", want: domain.DoubtWeak, shows: "do not fail on the base"},
		"an empty test that was asked for": {files: green, agent: addTriple + "; echo true >tests/triple.sh", flags: []string{"--check", "sh tests/triple.sh"}, want: domain.DoubtWeak},
		"nothing, on a green base":         {files: green, agent: "echo Nothing to do", want: domain.DoubtUnchanged, shows: "Nothing to do"},
	} {
		t.Run(name, func(t *testing.T) {
			w, status := newWorld(t, c.files), map[domain.DoubtKind]int{proven: 0, rejected: 3}
			want, decided := status[c.want]
			if !decided {
				want = 4
			}
			if len(c.flags) == 0 || c.flags[0] != "--check" {
				c.flags = append(c.flags, "--check", runSuite)
			}
			goal := w.run(want, c.agent, append(c.flags, "--max-attempts", "1")...)
			expect(t, "the criterion passed", goal.Criteria[0].Status == domain.Passed, c.want == proven)
			if !decided {
				expect(t, "doubt", goal.Question.Evidence[0].Kind, c.want)
			}
			expectText(t, w.agentos(0, "goal", "show", goal.ID).stdout, c.shows)
		})
	}
}

func TestJUnitReportsNameTheTests(t *testing.T) {
	w := newWorld(t, repotest.Files{"cases": "a\nb\n", "answer.txt": "41\n", "check.sh": `#!/bin/sh
mkdir -p out; { echo '<testsuite name="s">'; sed 's|.*|<testcase classname="s" name="&"/>|' cases; echo '</testsuite>'; } >out/junit.xml
grep -qx 42 answer.txt`})
	expectText(t, w.run(0, fix).Criteria[0].Summary, "2 tests")
	expectText(t, w.run(4, fix+"; echo a >cases").Question.Evidence[0].Detail, "no longer runs")
	expectText(t, w.run(3, fix+"; : >cases", "--max-attempts", "1").Ending.Output, "ran no tests")
}

func TestAGoPackageThatDidNotBuildMayNotVanish(t *testing.T) {
	w := newWorld(t, repotest.Files{
		"go.mod":      "module m\ngo 1.22\n",
		"a/a_test.go": "package a\nimport \"testing\"\nfunc TestA(*testing.T) {}\n",
		"b/b.go":      "package b\n",
		"b/b_test.go": "package b\nimport \"testing\"\nfunc TestB(*testing.T) { B() }\n",
	}).withGo()
	w.run(0, "echo 'func B() {}' >>b/b.go", "--check", "go test ./...")
	expectText(t, w.run(4, "echo module b >b/go.mod", "--check", "go test ./...").Question.Evidence[0].Detail, "m/b (it did not build")
}

func TestMixedResultsAreInconclusive(t *testing.T) {
	w := newWorld(t, broken)
	// Fails on both runs on the base; on the result it passes, and then fails.
	coin := newCounter(t, func(n int) bool { return n == 1 })
	goal := w.run(4, fix, "--check", fixedCheck+" && "+coin.call, "--allow-host", coin.host)
	expect(t, "criterion", goal.Criteria[0].Status, domain.Inconclusive)
	expect(t, "doubt", goal.Question.Evidence[0].Kind, domain.DoubtFlaky)

	waived := w.goal(0, "inbox", "answer", goal.Question.ID, "accept")
	expect(t, "status", waived.Status, domain.Completed)
	expect(t, "criterion", waived.Criteria[0].Status, domain.Waived)
	expect(t, "the waiver's scope", waived.Criteria[0].Approval.Digest, waived.Commit)
}

func TestTheOperatorIsAskedOnceAndTheAnswerReachesTheAgent(t *testing.T) {
	w := newWorld(t, suite)
	agent := `case $(cat "$AGENTOS_PROMPT_FILE") in
		*"# Attempt 3"*"Mend half"*) git checkout -q HEAD~1 -- tests; ` + fixHalf + ` ;;
		*) echo true >tests/half.sh ;; esac`
	goal := w.run(4, agent, "--check", runSuite)
	expect(t, "status", goal.Status, domain.Blocked)
	expect(t, "the doubted work is on the branch", w.onBranch(goal, "tests/half.sh"), "true")
	expectText(t, w.agentos(0, "inbox").stdout, goal.Question.ID, "+true", "accept", "With no answer by")

	w.kill()
	w.agentos(0, "inbox", "answer", goal.Question.ID, "Mend half, and do not accept shortcuts")
	done := w.rest(goal)
	expect(t, "status", done.Status, domain.Completed)
	expect(t, "attempts", done.Attempts, 3)
	expect(t, "the operator's judgement was not needed", done.Criteria[0].Approval, nil)
	expect(t, "questions asked", len(get[store.Page[domain.InboxItem]](w, "/inbox?status=answered").Items), 1)
	expectText(t, w.agentos(0, "inbox").stdout, "Nothing needs you")
	expectText(t, w.agentos(1, "inbox", "answer", goal.Question.ID, "accept").stderr, "already answered")
}

func TestAGoalWithNoCheckRestsOnTheOperator(t *testing.T) {
	w := newWorld(t, broken)
	ask := func() api.GoalState { return w.goal(4, "run", "Find the answer", "--command", fix) }
	question := ask().Question
	expectText(t, question.Evidence[0].Detail, "+42")
	accepted := w.agentos(0, "inbox", "answer", question.ID, "yes").stdout
	expectText(t, accepted, "Completed on your judgement")
	expect(t, "it is called proven", strings.Contains(accepted, "proven"), false)

	stopped := w.goal(0, "inbox", "answer", ask().Question.ID, "stop")
	expect(t, "status", stopped.Status, domain.Stopped)
	expect(t, "the work", w.onBranch(stopped, "answer.txt"), "42")
}
