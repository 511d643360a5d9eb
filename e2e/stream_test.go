package e2e

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/store"
)

type streamed struct{ name, id, data string }

// stream connects at once, and hangs up when its reader has had enough.
func (d *device) stream(query, lastID string) iter.Seq[streamed] {
	answer := d.open(http.MethodGet, "/api/v1/stream?"+query, "", "Last-Event-ID", lastID) //nolint:bodyclose // by its reader, or at the test's end
	expect(d.w.t, "the stream's status", answer.StatusCode, http.StatusOK)
	return func(yield func(streamed) bool) {
		defer answer.Body.Close()
		fields := map[string]string{}
		for lines := bufio.NewReader(answer.Body); ; {
			line, err := lines.ReadString('\n')
			if errors.Is(err, io.EOF) {
				return
			}
			d.w.must(err)
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
			if fields[name] = value; name == "" {
				if !yield(streamed{fields["event"], fields["id"], fields["data"]}) {
					return
				}
				clear(fields)
			}
		}
	}
}

func TestOneStreamCarriesSeveralRunsThroughReconnects(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, w *world) {
		const chatty = "for i in $(seq 30); do echo $i; sleep 0.02; done; " + fix
		d, goals := w.signedIn(), []api.GoalState{w.run(0, chatty, "--detach"), w.run(0, chatty, "--detach")}
		seen, lastID := map[string][]string{}, ""
		// A tab whose connection drops after every third message.
		for completed, messages := 0, 0; completed < len(goals); {
			for message := range d.stream(fmt.Sprintf("run=%s:0&run=%s:0", goals[0].RunID, goals[1].RunID), lastID) {
				if message.name != "events" {
					continue
				}
				appended := parse[api.Appended](w, message.data)
				for _, event := range appended.Events {
					seen[appended.RunID] = append(seen[appended.RunID], event.Hash)
					if event.Type == domain.EventStatus && strings.Contains(event.Text, "completed") {
						completed++
					}
				}
				if lastID, messages = message.id, messages+1; messages%3 == 0 || completed == len(goals) {
					break
				}
			}
		}
		for _, goal := range goals {
			var whole []string
			for _, event := range w.expectChain(goal) {
				whole = append(whole, event.Hash)
			}
			expect(t, "every event, once and in order", slices.Equal(seen[goal.RunID], whole), true)
		}
		for query, want := range map[string]int{"run=r-none:0": 404, "run=" + goals[0].RunID: 422, "run=" + goals[0].RunID + ":-1": 422} {
			expect(t, query, d.do(http.MethodGet, "/api/v1/stream?"+query, "").StatusCode, want)
		}

		activity := get[store.Page[store.Activity]](w, "/activity?project=default&type=run.status&limit=1")
		expect(t, "the newest activity", [2]string{activity.Items[0].Text, activity.Items[0].Title}, [2]string{"the run is completed", "Find the answer"})
		tail := get[store.EventPage](w, "/runs/"+goals[0].RunID+"/events?tail=true&limit=2&type=run.status,inbox")
		expect(t, "the last statuses", [2]string{tail.Items[0].Text, tail.Items[1].Text}, [2]string{"the run is active", "the run is completed"})
	})
}

func TestTheStreamTellsOfChangesUntilItsDeviceIsSignedOut(t *testing.T) {
	w := newWorld(t, broken)
	d, goal := w.signedIn(), api.GoalState{}
	for message := range d.stream("", "") {
		switch changed := parse[api.Changed](w, message.data); {
		case changed.All:
			w.agentos(0, "project", "create", "acme")
		case slices.Contains(changed.Topics, "projects"):
			goal = w.run(0, fix, "--detach")
		case slices.Contains(changed.Runs, goal.RunID) && d.ID != "":
			w.agentos(0, "device", "revoke", d.ID)
			d.ID = ""
		}
	}
	expect(t, "the stream went on until the device was revoked", d.ID, "")
}

func TestAViewerThatStallsOnALongLogHoldsNothingUpAndLosesNothing(t *testing.T) {
	w := newWorld(t, broken)
	long := w.run(0, fix)
	// Far more than the buffers between the server and a viewer hold.
	notes := slices.Repeat([]domain.Note{{Type: domain.EventOutput, At: time.Now(), Text: strings.Repeat("x", 16<<10)}}, 1000)
	db, err := store.Open(w.ctx, store.Config{Path: w.home.Path("agentos.db"), Redactor: redact.New()})
	w.must(err)
	w.must(db.Write(w.ctx, func(ctx context.Context, tx *store.Tx) error { return tx.Append(ctx, long.RunID, notes...) }))
	w.must(db.Close())

	stalled := w.signedIn().stream("run="+long.RunID+":0", "")
	expect(t, "other work meanwhile", w.run(0, fix).Status, domain.Completed)
	var seq int64
	for message := range stalled {
		events := parse[api.Appended](w, message.data).Events
		expect(t, "a message is bounded", len(events) <= 256, true)
		for _, event := range events {
			seq++
			expect(t, "the next event", event.Seq, seq)
		}
		if seq == long.LastEvent+int64(len(notes)) {
			return
		}
	}
	t.Errorf("the stream ended at event %d", seq)
}
