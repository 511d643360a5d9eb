package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/schedule"
	"agentos/internal/store"
	"agentos/internal/trigger"
)

// Rotation is the body of a rotation.
type Rotation struct {
	Value string `json:"value,omitempty" writeOnly:"true" doc:"A secret that the sender has made. Default: a new random one."`
	Now   bool   `json:"now,omitempty" doc:"End the old secret at once, as when it has leaked."`
}

// Rotated is a trigger with its new secret, which is not shown again.
type Rotated struct {
	trigger.Routine
	Value string `json:"value"`
}

// FireDetail is a fire with what was delivered.
type FireDetail struct {
	domain.Fire
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Collections name each kind of source in a path.
var Collections = map[domain.SourceKind]string{domain.FromTrigger: "triggers", domain.FromAutomation: "automations", domain.FromTask: "recurring"}

func (n Named) source(kind domain.SourceKind) domain.SourceID {
	return domain.SourceID{Project: n.Project, Kind: kind, Name: n.Name}
}

func (s *Server) routineRoutes() {
	s.sourceRoutes(domain.FromTrigger, "Trigger")
	s.sourceRoutes(domain.FromAutomation, "Automation")
	s.sourceRoutes(domain.FromTask, "ScheduledCard")
	route(s, operation(http.MethodPost, "/projects/{project}/triggers/{name}/rotate", "rotateTrigger", "Give a trigger a new secret, or its first"), func(ctx context.Context, in *struct {
		Named
		Body *Rotation
	}) (out Rotated, err error) {
		body, id := cmp.Or(in.Body, &Rotation{}), in.source(domain.FromTrigger)
		if out.Value, err = s.Routines.Rotate(store.WithoutRequest(ctx), id, body.Value, !body.Now); err == nil {
			out.Routine, err = s.Routines.Describe(ctx, id)
		}
		return out, err
	})
	route(s, operation(http.MethodPost, "/projects/{project}/automations/{name}/run", "runAutomation", "Fire an automation now"), func(ctx context.Context, in *Named) (domain.Fire, error) {
		return s.fireNow(ctx, in.source(domain.FromAutomation))
	})
	route(s, operation(http.MethodGet, "/fires/{id}", "getFire", "Show a fire with its payload"), func(ctx context.Context, in *ByID) (out FireDetail, err error) {
		if out.Fire, err = s.Store.Fire(ctx, in.ID); err == nil && out.Replayable {
			out.Payload, err = s.Store.Payload(ctx, in.ID)
		}
		return out, err
	})
	route(s, operation(http.MethodPost, "/fires/{id}/replay", "replayFire", "Put a delivery through its trigger again"), func(ctx context.Context, in *ByID) (domain.Fire, error) {
		return s.fired(ctx, func() (domain.Fire, error) { return s.Routines.Replay(ctx, in.ID, callerOf(ctx).name) })
	})
	route(s, operation(http.MethodGet, "/schedules/preview", "previewSchedule", "List the next slots of a cron line"), func(_ context.Context, in *struct {
		Cron     string `query:"cron" required:"true"`
		Timezone string `query:"timezone"`
		Limit    int    `query:"limit" default:"5" minimum:"1" maximum:"500"`
	}) (store.Page[time.Time], error) {
		cron, err := schedule.Parse(in.Cron, in.Timezone)
		if err != nil {
			return store.Page[time.Time]{}, err
		}
		return all(cron.Upcoming(s.Now(), in.Limit), nil)
	})
}

func (s *Server) sourceRoutes(kind domain.SourceKind, noun string) {
	path, words := "/projects/{project}/"+Collections[kind], strings.ToLower(strings.Replace(noun, "Card", " card", 1))
	route(s, operation(http.MethodGet, path, "list"+noun+"s", "List a project's "+words+"s"), func(ctx context.Context, in *InProject) (store.Page[trigger.Routine], error) {
		return all(s.Routines.List(ctx, in.Project, kind))
	})
	route(s, operation(http.MethodGet, path+"/{name}", "get"+noun, "Show one "+words), func(ctx context.Context, in *Named) (trigger.Routine, error) {
		return s.Routines.Describe(ctx, in.source(kind))
	})
	route(s, operation(http.MethodGet, path+"/{name}/fires", "list"+noun+"Fires", "List the fires of one "+words+", newest first"), func(ctx context.Context, in *struct {
		Named
		Paged
		Status string `query:"status" enum:"queued,started,attached,skipped,refused,failed"`
	}) (store.Page[domain.Fire], error) {
		page, err := s.Store.Fires(ctx, in.source(kind), store.Filter{Status: in.Status, Cursor: in.Cursor, Limit: in.Limit})
		if err == nil && len(page.Items) == 0 {
			_, err = s.Routines.Describe(ctx, in.source(kind))
		}
		return page, err
	})
	command := func(verb, summary string, do func(*trigger.Service, context.Context, domain.SourceID, string) error) {
		route(s, operation(http.MethodPost, path+"/{name}/"+verb, verb+noun, summary+words), func(ctx context.Context, in *Named) (trigger.Routine, error) {
			routine, err := s.Routines.Describe(ctx, in.source(kind))
			if err == nil {
				err = do(s.Routines, ctx, routine.SourceID, callerOf(ctx).name)
			}
			if err != nil {
				return routine, err
			}
			return s.Routines.Describe(ctx, routine.SourceID)
		})
	}
	command("pause", "Pause one ", (*trigger.Service).Pause)
	command("resume", "Resume one ", (*trigger.Service).Resume)
}

func (s *Server) fireNow(ctx context.Context, id domain.SourceID) (domain.Fire, error) {
	if _, err := s.Routines.Describe(ctx, id); err != nil {
		return domain.Fire{}, err
	}
	return s.fired(ctx, func() (domain.Fire, error) { return s.Routines.FireNow(ctx, id, callerOf(ctx).name) })
}

// fired makes a fire once, and waits a moment for it to start, so that the answer can name its run.
func (s *Server) fired(ctx context.Context, fire func() (domain.Fire, error)) (domain.Fire, error) {
	id, err := s.once(ctx, func() (string, error) {
		made, err := fire()
		return made.ID, err
	})
	if err != nil {
		return domain.Fire{}, err
	}
	for patience := time.After(3 * time.Second); ; {
		changed := s.Store.Next(id)
		made, err := s.Store.Fire(ctx, id)
		if err != nil || made.Status != domain.FireQueued {
			return made, err
		}
		select {
		case <-changed:
		case <-patience:
			return made, nil
		}
	}
}
