package e2e

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/scripted"
	"agentos/internal/trigger"
)

var largeInputs = flag.Bool("large", false, "also try the limits of 2 GiB, and of a thread's length")

const (
	kiB = 1 << 10
	miB = 1 << 20
	giB = 1 << 30
)

// capped starts a server that the kernel gives no more than 512 MiB, nor any program that it starts. It must outlive the test.
func (w *world) capped() {
	server := w.serve()
	if !racing() { // the detector maps far more
		w.must(unix.Prlimit(server.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 512 * miB, Max: 512 * miB}, nil))
	}
	w.t.Cleanup(func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
		peak := regexp.MustCompile(`(?s)VmHWM:\s*(\d+).*VmData:\s*(\d+)`).FindSubmatch(status)
		if peak == nil {
			w.t.Fatal("the server has died")
		}
		w.t.Logf("the server's peak memory: %s KiB resident, and %s KiB that count against the cap", peak[1], peak[2])
	})
}

// filled returns text with its one * repeated as x, to make size bytes.
func filled(text string, size int) string {
	return strings.Replace(text, "*", strings.Repeat("x", size-len(text)+1), 1)
}

// claim sends only the head of a request that says how long its body is, and returns the answer.
func (w *world) claim(method, path string, length int, headers ...string) string {
	w.t.Helper()
	server := w.server()
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	w.must(err)
	defer conn.Close()
	w.must(conn.SetDeadline(time.Now().Add(patience)))
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n", method, path, server.Token, length, strings.Join(headers, ""))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	w.must(err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(answer)
}

func TestTheLimitsOfFilesThatPeopleWrite(t *testing.T) {
	w := newWorld(t, broken)
	w.capped()
	push := func(status int, text string) string {
		w.repo.Write(repotest.Files{"agentos.yml": text})
		return w.agentos(status, "push", "--force").stderr
	}
	configure := func(text string) string {
		w.configure(text)
		return get[api.ServerSettings](w, "/settings").Problem
	}
	nested := func(depth int) string {
		return "x-deep: " + strings.Repeat("[", depth) + strings.Repeat("]", depth)
	}
	aliased := func(copies int) string {
		return "x-a: &a " + strings.Repeat("x", miB-64) + "\nx-b: [" + strings.Repeat("*a,", copies) + "]"
	}
	var skills strings.Builder
	for i := 0; skills.Len() < 4*miB-kiB; i++ {
		fmt.Fprintf(&skills, "  s%d: {body: %s}\n", i, strings.Repeat("word ", 40))
	}
	const project = "project: acme\n"
	push(0, filled(project+"skills:\n"+skills.String()+"# *", 4*miB))
	expectText(t, push(1, filled(project+"# *", 4*miB+1)), "agentos.yml", "limit of 4 MiB")
	push(0, project+nested(64))
	expectText(t, push(2, project+nested(65)), "limit of 64 levels")
	push(0, project+aliased(16))
	expectText(t, push(2, project+aliased(17)), "limit of 16 MiB")
	push(0, project)

	expect(t, "the problem with 4 MiB", configure(filled("concurrency: 2\n# *", 4*miB)), "")
	expectText(t, configure(filled("# *", 4*miB+1)), "config.yml", "limit of 4 MiB")
	expectText(t, configure(nested(65)), "limit of 64 levels")
	expectText(t, configure(aliased(17)), "limit of 16 MiB")
	configure("")

	w.feeding(strings.Repeat("x", 64*kiB)+"\n", 0, "secret", "set", "long")
	expectText(t, w.feeding(strings.Repeat("x", 64*kiB+1), 1, "secret", "set", "long").stderr, "limit of 64 KiB")
}

func TestTheLimitsOfAGoal(t *testing.T) {
	w := newWorld(t, broken)
	w.capped()
	checks := func(n int) []string { return slices.Repeat([]string{"--check", fixedCheck}, n) }
	create := func(status int, flags ...string) string {
		return w.agentos(status, append([]string{"goal", "create", "Find the answer", "--command", fix}, flags...)...).stderr
	}
	create(0, checks(50)...)
	expectText(t, create(2, checks(51)...), "may have 50 checks")
	expectText(t, create(2, "--check", filled(": *", 64*kiB+1)), "limit of 64 KiB")
	expectText(t, create(2, "--command", filled(": *", 64*kiB+1)), "limit of 64 KiB")
	expectText(t, w.feeding(filled("*", miB+1), 2, "run", "--spec", "-").stderr, "limit of 1 MiB")

	// Quotes are what grows most on the way to a shell.
	check := filled(fixedCheck+" && : "+strings.Repeat("''", 30*kiB)+" *", 64*kiB)
	agent := filled(`wc -c <"$AGENTOS_PROMPT_FILE" >size; `+fix+" # *", 64*kiB)
	goal := parse[api.GoalState](w, w.feeding(filled("*", miB), 0, "run", "--spec", "-", "--check", check, "--command", agent, "--json").stdout)
	expect(t, "the agent got the whole text", parse[int](w, w.onBranch(goal, "size")) > miB, true)

	const tasks, card = "/projects/default/tasks", `{"name":"Mine","description":"*"}`
	w.exchange(http.StatusCreated, http.MethodPost, tasks, filled(card, miB+len(card)-1))
	_, refusal := w.exchange(http.StatusUnprocessableEntity, http.MethodPost, tasks, filled(card, miB+len(card)))
	expectText(t, refusal, "limit of 1 MiB")

	const attaching = `{"name":"Mine","attachments":[{"name":"a.txt","text":"*"}]}`
	_, made := w.exchange(http.StatusCreated, http.MethodPost, tasks, filled(attaching, 4*miB))
	expectText(t, w.claim(http.MethodPost, api.Prefix+tasks, 4*miB+1), "413", "limit of 4 MiB")

	id := parse[api.TaskState](w, made).ID
	w.agentos(0, "task", "message", id, filled("*", 16*kiB))
	expectText(t, w.agentos(2, "task", "message", id, filled("*", 16*kiB+1)).stderr, "at most 16 KiB")

	for method, path := range map[string]string{http.MethodPut: "/projects/default/files/content?path=/large", http.MethodPost: api.UploadsPath} {
		expectText(t, w.claim(method, api.Prefix+path, 2*giB+1), "413", "limit of 2 GiB")
	}
	expectText(t, w.claim(http.MethodPost, api.Prefix+api.BundlesPath+"?source=upload://laptop/app", 3*giB), "413", "limit of 2 GiB")
}

func TestTheLimitsOfADelivery(t *testing.T) {
	w := newWorld(t, broken)
	w.capped()
	w.declare(`agents: {count: {command: 'wc -c <$AGENTOS_ATTACHMENTS/payload.json'}}
triggers: {in: {secret: hook, agent: count, prompt: Sort it., filter: "size(payload.commits) > 0"}}`)
	h := w.hook("acme", "in")
	push := func(size int) string {
		const commit = `{"id":"5d41402abc4b2a76b9719d911017c592","message":"Mend the cart","author":{"name":"Ann"},"added":["a.go","b.go"]},`
		return filled(`{"commits":[`+strings.Repeat(commit, size/len(commit)-1)+`"*"]}`, size)
	}
	received := func(receipt api.Receipt) int {
		return parse[int](w, get[api.TaskState](w, "/tasks/"+w.started(receipt.ID)).Run.Summary)
	}
	expect(t, "bytes from GitHub", received(h.send(http.StatusAccepted, "1", push(25*miB))), 25*miB)
	expect(t, "bytes from another", received(h.send(http.StatusAccepted, "2", push(4*miB), trigger.GitHubHeader, "", "Authorization", "Bearer "+h.secret)), 4*miB)
	expectText(t, w.claim(http.MethodPost, "/hooks/acme/in", 25*miB+1, trigger.GitHubHeader+": sha256=00\r\n"), "413", "limit of 25 MiB")
	expectText(t, w.claim(http.MethodPost, "/hooks/acme/in", 4*miB+1), "413", "limit of 4 MiB")
}

func TestTheLimitsOfASandboxsDoors(t *testing.T) {
	w := newWorld(t, broken).script(func(scripted.Request) scripted.Reply { return scripted.Say("Heard.") })
	w.capped()
	// post pads a JSON document with spaces, and prints the status and the start of the answer.
	const post = `post() { url=$1 size=$2 json=$3; { printf %s "$json"; head -c $((size - ${#json})) /dev/zero | tr '\0' ' '; } >/tmp/body
	curl -sS -o /tmp/answer -w '%{http_code} ' -X POST -T /tmp/body "$url" -H content-type:application/json -H "Authorization: Bearer $AGENTOS_TOKEN"; head -c 300 /tmp/answer | tr -d '\n'; echo; }
`
	const ask = `'{"model":"claude-haiku-5-5","max_tokens":10,"messages":[{"role":"user","content":"Go on."}]}'`
	const note = `'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"task_note","arguments":{"text":"Hello."}}}'`
	goal := w.run(0, post+fmt.Sprintf(`for more in 0 1; do post "$ANTHROPIC_BASE_URL/v1/messages" $((%d + more)) %s; post "$AGENTOS_MCP_URL" $((%d + more)) %s; done >answers; %s`,
		64*miB, ask, 4*miB, note, fix))
	answers := strings.Split(w.onBranch(goal, "answers"), "\n")
	expectText(t, answers[0], "200 ", "Heard.")
	expectText(t, answers[1], "200 ", "Noted.")
	expectText(t, answers[2], "413 ", "limit of 64 MiB")
	expectText(t, answers[3], "413 ", "exceeds 4194304 bytes")
}

func TestTheLimitsOfAPlanAndOfDelegation(t *testing.T) {
	w := newWorld(t, broken)
	w.capped()
	plan := func(n int) string {
		tasks := make([]domain.ProposedTask, n)
		for i := range tasks {
			tasks[i] = domain.ProposedTask{Key: fmt.Sprint(i), Name: "Part", Description: "x"}
		}
		text, _ := json.Marshal(map[string]any{"confidence": "high", "tasks": tasks})
		return "tool plan_submit '" + string(text) + "'"
	}
	agents := fmt.Sprintf("agents:\n  planner: {inherits: true, command: %s}\n  a5: {command: 'true'}\n", shellAgent(plan(501)+"; "+plan(500)))
	for i := range 5 {
		agents += fmt.Sprintf("  a%d: {collaboration: [%s], command: %s}\n", i, strings.Join([]string{"a1", "a2", "a3", "a4", "a5"}[i:], ", "),
			shellAgent(fmt.Sprintf(`grep -q 'has finished' "$AGENTOS_PROMPT_FILE" || tool task_delegate '{"to":"a%d","name":"On","description":"x"}'`, i+1)))
	}
	w.declare("%s", agents)

	goal := w.run(4, fix, "--risk", "high")
	expectText(t, w.agentos(0, "logs", goal.ID).stdout, "a plan may have 500 tasks")
	expect(t, "tasks that await approval", strings.Count(goal.Outline, ": Part ("), 500)

	task := w.task(0, "a0")
	expectText(t, w.agentos(0, "logs", task.ID).stdout, "delegation may go 4 deep")
	expect(t, "the task and its delegates", len(w.detail(runOf(task)).Tasks), 5)
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// bundleOf streams an upload of one commit, whose pack is padded with a file of size bytes.
func bundleOf(size int64) io.Reader {
	commit := fmt.Sprintf("tree %x\nauthor A <a@example.com> 0 +0000\ncommitter A <a@example.com> 0 +0000\n\n%d\n", sha1.Sum([]byte("tree 0\x00")), size)
	reader, writer := io.Pipe()
	go func() {
		fmt.Fprintf(writer, `{"commits":["%x"]}`+"\n", sha1.Sum(fmt.Appendf(nil, "commit %d\x00%s", len(commit), commit)))
		sum := sha1.New()
		pack := io.MultiWriter(sum, writer)
		fmt.Fprint(pack, "PACK\x00\x00\x00\x02\x00\x00\x00\x03")
		object := func(kind byte, size int64, content io.Reader) {
			head := []byte{kind<<4 | byte(size&15)}
			for rest := size >> 4; rest > 0; rest >>= 7 {
				head[len(head)-1] |= 0x80
				head = append(head, byte(rest&0x7f))
			}
			_, _ = pack.Write(head) // a refusal shows in the answer
			stored, _ := zlib.NewWriterLevel(pack, zlib.NoCompression)
			_, _ = io.CopyN(stored, content, size)
			_ = stored.Close()
		}
		object(1, int64(len(commit)), strings.NewReader(commit))
		object(2, 0, zeros{})
		object(3, size, zeros{})
		_, _ = writer.Write(sum.Sum(nil))
		_ = writer.Close()
	}()
	return reader
}

// The uploads here state no length, so the server must count.
func TestTheLargestInputs(t *testing.T) {
	if !*largeInputs {
		t.Skip("writes 8 GiB; make limits runs it")
	}
	w := worldFor(t, broken, time.Hour)
	w.capped()
	send := func(method, path string, body io.Reader) string {
		_, err := client.Call[json.RawMessage](w.ctx, w.client(), method, path, body)
		return fmt.Sprint(err)
	}
	const file, bundles, taken = "/projects/default/files/content?path=/large", api.BundlesPath + "?source=upload://laptop/app", "<nil>"
	expect(t, "a file", send(http.MethodPut, file, io.LimitReader(zeros{}, 2*giB)), taken)
	expectText(t, send(http.MethodPut, file, io.LimitReader(zeros{}, 2*giB+1)), "limit of 2 GiB")
	download := w.command("files", "get", "/large")
	counted, err := download.StdoutPipe()
	w.must(cmp.Or(err, download.Start()))
	size, err := io.Copy(io.Discard, counted)
	w.must(cmp.Or(err, download.Wait()))
	expect(t, "bytes downloaded", size, 2*giB)

	expect(t, "commits", send(http.MethodPost, bundles, bundleOf(2*giB-miB)), taken)
	expectText(t, send(http.MethodPost, bundles, bundleOf(2*giB)), "limit of 2 GiB")

	w.declare("agents: {maker: {command: %s}}", shellAgent(fmt.Sprintf(
		`for size in %d %d; do truncate -s $size large; tool task_attach '{"name":"large","from":"large"}'; done`, 2*giB+1, 2*giB)))
	task := w.task(0, "maker")
	expectText(t, task.Run.Summary, "limit of 2 GiB", "Attached.")
	expect(t, "bytes attached", task.Attachments[0].Size, 2*giB)

	thread, message := "/tasks/"+w.taskCommand(0, "task", "create", "Mine").ID+"/messages", filled(`{"text":"*"}`, 16*kiB)
	for range 2000 {
		w.exchange(http.StatusOK, http.MethodPost, thread, message)
	}
	_, refusal := w.exchange(http.StatusRequestEntityTooLarge, http.MethodPost, thread, message)
	expectText(t, refusal, "2000 messages, which is the limit")
	expect(t, "messages", len(get[struct{ Items []domain.Message }](w, thread).Items), 2000)

	for _, pattern := range []string{"blobs/drafts/*", "repos/*/objects/pack/tmp_*"} {
		left, _ := filepath.Glob(w.home.Path(pattern))
		expect(t, "what refused uploads left", strings.Join(left, " "), "")
	}
}
