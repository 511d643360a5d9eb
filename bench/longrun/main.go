// Command longrun appends a made-up agent's events to a run in a server's SQLite database, to try viewers on a long log.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"time"

	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/store"
)

func main() {
	log.SetFlags(0)
	home := flag.String("home", "", "the server's AGENTOS_HOME")
	runID := flag.String("run", "", "the `ID` of a run that has had an attempt")
	events := flag.Int("events", 200_000, "how many to append")
	flag.Parse()
	if *home == "" || *runID == "" {
		log.Fatal("longrun needs -home and -run")
	}
	if err := lengthen(context.Background(), *home, *runID, *events); err != nil {
		log.Fatal(err)
	}
}

func lengthen(ctx context.Context, home, runID string, events int) error {
	path, err := filepath.Abs(filepath.Join(home, "agentos.db"))
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, store.Config{Path: path, Redactor: redact.New()})
	if err != nil {
		return err
	}
	defer db.Close()
	state, err := db.RunState(ctx, runID)
	if err != nil {
		return err
	}
	attempt := state.Latest(domain.KindAgent)
	if attempt == nil {
		return fmt.Errorf("no agent has worked on %s", runID)
	}
	for done := 0; err == nil && done < events; {
		var notes []domain.Note
		for ; len(notes) < 2000 && done < events; done++ {
			note := step(done)
			note.AttemptID, note.At = attempt.ID, time.Now()
			notes = append(notes, note)
		}
		err = db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.Append(ctx, runID, notes...) })
	}
	return err
}

// step goes round: words, a command, its result and some output.
func step(n int) domain.Note {
	round := n / 4
	call, command := fmt.Sprint("call-", round), fmt.Sprintf("go test ./part%d/...", round)
	switch n % 4 {
	case 0:
		return domain.Note{Type: domain.EventMessage, Text: fmt.Sprintf("Part %d is next. I will run its tests before I change it.", round)}
	case 1:
		return domain.Note{Type: domain.EventToolCall, Text: "Bash " + command, Data: domain.ToolCall{ID: call, Tool: "Bash", Input: fmt.Appendf(nil, `{"command":%q}`, command)}}
	case 2:
		return domain.Note{Type: domain.EventToolResult, Text: fmt.Sprintf("=== RUN   TestPart%d\n--- PASS: TestPart%[1]d (0.01s)\nPASS", round), Data: domain.ToolResult{ID: call}}
	default:
		return domain.Note{Type: domain.EventOutput, Text: fmt.Sprintf("ok  \texample/part%d\t0.012s", round)}
	}
}
