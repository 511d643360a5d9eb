package backup

import (
	"context"
	"fmt"
	"time"

	"agentos/internal/decide"
	"agentos/internal/domain"
	"agentos/internal/engine"
	"agentos/internal/store"
)

// Pending is something that a restore leaves to the operator.
type Pending struct {
	Name    string `json:"name"`
	Command string `json:"command"`
}

// Rewound lists what may have gone on after the backup was taken.
type Rewound struct {
	// Paused are the runs that were at work, and the routines that fire by themselves.
	Paused []Pending `json:"paused"`
	// Waiting are the runs that ask something, can be resumed or have an open pull request.
	Waiting []Pending `json:"waiting"`
	// Skipped are the deliveries and slots that were queued.
	Skipped []Pending `json:"skipped"`
}

// Rewind keeps a restored database from doing again, unasked, what its server did after the backup. No server may be
// running on it. node is the one that will.
func (a *Archive) Rewind(ctx context.Context, db *store.Store, node string, now func() time.Time) (Rewound, error) {
	r := Rewound{Paused: []Pending{}, Waiting: []Pending{}, Skipped: []Pending{}}
	restored := "restored from a backup of " + a.CreatedAt.UTC().Format("2006-01-02 15:04 MST")
	runs, err := db.UnsettledRuns(ctx)
	for i, turns := 0, engine.Idle(db, now); err == nil && i < len(runs); i++ {
		_, err = turns.DoWith(ctx, runs[i], func(t *decide.Turn) error {
			noun, id := t.State.Subject()
			name := fmt.Sprintf("the %s %s, %s", noun, id, domain.Headline(t.State.Run.Title, 60))
			if t.Rewind(a.CreatedAt, node, restored) {
				r.Paused = append(r.Paused, Pending{name, t.State.Command("resume")})
			} else {
				r.Waiting = append(r.Waiting, Pending{name, t.State.Command("show")})
			}
			return nil
		}, func(ctx context.Context, tx *store.Tx, state *domain.RunState) error {
			// The thread is in every later agent's brief, and before the operator who answers or resumes.
			err := tx.Say(ctx, domain.Message{RunID: state.Run.ID, From: "AgentOS", At: now(), Text: "This was " + restored +
				". What was answered, done or spent after that is not on record. Before changing anything outside the workspace, check whether it has been done."})
			if domain.HasCode(err, domain.CodeTooLarge) {
				return nil // the thread is full, and the log has it
			}
			return err
		})
	}
	if err != nil {
		return r, err
	}
	projects, err := db.Projects(ctx)
	for i := 0; err == nil && i < len(projects); i++ {
		var sources []domain.SourceState
		sources, err = db.Sources(ctx, projects[i].Slug)
		for j := 0; err == nil && j < len(sources); j++ {
			err = db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return r.source(ctx, tx, sources[j], restored, now()) })
		}
	}
	return r, err
}

// source pauses a schedule, or a trigger that reads GitHub: it goes on from the time of its resume or of the restore.
// A trigger with a webhook stays on, as what it is sent from now is new.
func (r *Rewound) source(ctx context.Context, tx *store.Tx, source domain.SourceState, restored string, now time.Time) error {
	for {
		fire, err := tx.Backlog(source.SourceID).Oldest(ctx)
		if err != nil {
			return err
		}
		if fire == nil {
			break
		}
		fire.Status, fire.Reason = domain.FireSkipped, "it was "+restored+", and may have started after that"
		if err := tx.PutFire(ctx, *fire, nil); err != nil {
			return err
		}
		r.Skipped = append(r.Skipped, Pending{fmt.Sprintf("the fire %s of %s", fire.ID, source.SourceID), again(*fire)})
	}
	reads := !source.ReadUpTo.IsZero()
	if reads {
		source.ReadUpTo = now
	}
	if source.Paused == "" && (reads || !source.DueAt.IsZero()) {
		source.Paused, source.DueAt = "it was "+restored, time.Time{}
		r.Paused = append(r.Paused, Pending{source.String(), source.Command("resume")})
	}
	return tx.PutSource(ctx, source)
}

// again is the command that leads to what a fire would have done.
func again(fire domain.Fire) string {
	switch fire.Source.Kind {
	case domain.FromTrigger:
		return "agentos trigger replay " + fire.ID
	case domain.FromAutomation:
		return fire.Source.Command("run")
	default:
		return "agentos task show " + fire.Source.Name
	}
}
