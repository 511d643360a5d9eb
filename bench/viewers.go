package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/store"
)

// chatter starts agents that each print 25 numbered, stamped lines a second, all from the same moment, which it returns.
func (r *rig) chatter(agents, lines int) (runs []api.RunStanding, start time.Time) {
	start = time.Now().Add(2*time.Second + time.Duration(agents)*60*time.Millisecond)
	// A shell would take half a core for this.
	r.agent("chatty", fmt.Sprintf(`exec python3 -IS -c '
import os, time
start = %d / 1e6 + os.urandom(1)[0] / 256 / 25
for i in range(%d):
    time.sleep(max(0, start + i / 25 - time.time()))
    os.write(1, b"%%d %%f\n" %% (i, time.time()))
time.sleep(2)'`, start.UnixMicro(), lines))
	for range agents {
		runs = append(runs, r.task("chatty", intake.Limits{}))
	}
	return runs, start
}

// view follows runs on one stream until all are completed. It returns how late each line came, and panics if one is lost or repeated.
func (r *rig) view(runs []api.RunStanding) (late []time.Duration, events int) {
	query := url.Values{}
	for _, run := range runs {
		query.Add("run", run.RunID+":0")
	}
	request := must(http.NewRequestWithContext(r.ctx, http.MethodGet, r.URL+api.Prefix+"/stream?"+query.Encode(), nil))
	request.Header.Set("Authorization", "Bearer "+r.Token)
	answer := must(http.DefaultClient.Do(request)) //nolint:bodyclose // it is, below
	defer answer.Body.Close()
	seqs, printed, stream := map[string]int64{}, map[string]int{}, bufio.NewReader(answer.Body)
	for completed := 0; completed < len(runs); {
		var appended api.Appended
		if data, isData := strings.CutPrefix(must(stream.ReadString('\n')), "data: "); isData {
			check(json.Unmarshal([]byte(data), &appended))
		}
		for _, event := range appended.Events {
			if seqs[appended.RunID]++; event.Seq != seqs[appended.RunID] {
				panic(fmt.Sprintf("event %d came in place of %d", event.Seq, seqs[appended.RunID]))
			}
			switch {
			case event.Type == domain.EventStatus && strings.HasSuffix(event.Text, string(domain.Completed)):
				completed++
			case event.Type == domain.EventStatus && !strings.HasSuffix(event.Text, string(domain.Active)):
				panic(event.Text)
			case event.Type == domain.EventOutput:
				events++
				for line := range strings.Lines(event.Text) {
					number, stamped, _ := strings.Cut(line, " ")
					if must(strconv.Atoi(number)) != printed[appended.RunID] {
						panic("a line is out of place: " + line)
					}
					printed[appended.RunID]++
					late = append(late, -until(time.Now(), stamped))
				}
			}
		}
	}
	slices.Sort(late)
	return late, events
}

func (r *rig) serveMany() {
	check(os.MkdirAll(r.path("home"), 0o700))
	check(os.WriteFile(r.path("home/config.yml"), []byte("concurrency: 200\n"), 0o600))
	r.serve("home")
}

func live(r *rig) {
	const agents, seconds = 200, 10
	r.serveMany()
	runs, _ := r.chatter(agents, 25*seconds)
	late, events := r.view(runs)
	row("200 live attempts printing 5,000 lines a second: lost", agents*25*seconds-len(late), fmt.Sprintf("they came as %d events a second", events/seconds), "0")
	row("  From an agent's print to the viewer, median", late[len(late)/2], "", "100 ms")
	row("  The same, 99th percentile", late[len(late)*99/100], "", "100 ms")
	row("  The server's peak memory", r.memory("VmHWM"), "", "300 MiB")
}

func longLog(r *rig) {
	r.serveMany()
	r.agent("stub", "true")
	long := r.task("stub", intake.Limits{})
	r.finish(long, domain.Completed)
	lengthen := exec.CommandContext(r.ctx, "go", "run", "agentos/bench/longrun", "-home", r.path("home"), "-run", long.RunID)
	lengthen.Stderr = os.Stderr
	check(lengthen.Run())
	others, start := r.chatter(20, 200)
	viewed := make(chan struct{})
	go func() { r.view(others); close(viewed) }()
	time.Sleep(time.Until(start))
	read := func(path string) time.Duration {
		return median(5, func() time.Duration {
			return timed(func() { must(client.Get[store.Page[json.RawMessage]](r.ctx, r.Client, path)) })
		})
	}
	events := "/runs/" + long.RunID + "/events?"
	row("The last 200 of 200,000 events, while 20 runs stream", read(events+"tail=true"), "", "1,000 ms with the page")
	row("  200 from the middle", read(events+"before=100000"), "", "")
	row("  Its decisions alone", read(events+"tail=true&type=decision"), "", "")
	row("  A filter that matches nothing, the worst case", read(events+"attempt=a-none"), "", "")
	row("  The activity of all runs", read("/activity"), "", "")
	<-viewed
}
