package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
)

// carryOn follows a goal until it rests, asking its questions if someone is there
// to answer. It prints the outcome and returns the exit status.
func (s *session) carryOn(ctx context.Context, goal api.GoalState, detach bool) error {
	if detach {
		return s.show(goal)
	}
	for {
		rested, err := s.follow(ctx, goal)
		if ctx.Err() != nil {
			s.notice("\nDetached; the goal goes on.\n  Follow it:  agentos logs %s -f\n  Cancel it:  agentos goal cancel %[1]s", goal.ID)
			return exit(exitInterrupted)
		}
		if err != nil {
			return err
		}
		goal = rested
		if goal.Question == nil || s.json || !isTerminal(os.Stdin) || !isTerminal(s.stderr) {
			break
		}
		answer := s.ask(ctx, *goal.Question)
		if answer == "" {
			s.notice("\nIt waits for you: agentos inbox answer %s TEXT", goal.Question.ID)
			return exit(exitWaiting)
		}
		seen := goal.LastEvent
		if goal, err = answerItem(ctx, s.server, goal.Question.ID, answer); err != nil {
			return err
		}
		goal.LastEvent = seen
	}
	if err := s.show(goal); err != nil {
		return err
	}
	return statusOf(goal.Goal)
}

func statusOf(goal domain.Goal) error {
	switch {
	case goal.Status == domain.Completed:
		return nil
	case goal.Status == domain.Cancelled:
		return exit(exitCancelled)
	case goal.StopReason == domain.StopError:
		return exit(exitError)
	case goal.Status == domain.Stopped || goal.Status == domain.Paused:
		return exit(exitStopped)
	default:
		return exit(exitWaiting)
	}
}

// follow shows a goal's progress after its LastEvent, and returns its state once it rests.
func (s *session) follow(ctx context.Context, goal api.GoalState) (api.GoalState, error) {
	view := newProgress(s.stderr, goal)
	defer view.close()
	return s.untilRest(ctx, goal, view.show)
}

// untilRest hands over each event after goal.LastEvent, once, until the goal is no longer active.
func (s *session) untilRest(ctx context.Context, goal api.GoalState, handle func(domain.Event)) (api.GoalState, error) {
	seen := goal.LastEvent
	for {
		latest, err := getGoal(ctx, s.server, goal.ID)
		resting := err == nil && latest.Status != domain.Active
		if resting && seen >= latest.LastEvent {
			return latest, nil
		}
		if err == nil {
			err = s.server.Follow(ctx, goal.RunID, seen, func(event domain.Event) bool {
				seen = event.Seq
				handle(event)
				if resting {
					return seen < latest.LastEvent
				}
				return event.Type != domain.EventStatus
			})
		}
		if unreachable(err) {
			err = s.reconnect(ctx, err)
		}
		if err != nil {
			return goal, err
		}
	}
}

// ask puts a question on the terminal. It returns "" if the operator leaves it for later.
func (s *session) ask(ctx context.Context, item domain.InboxItem) string {
	paint := painterFor(s.stderr)
	fmt.Fprintf(s.stderr, "\n%s\n\n%s ", question(paint, item), paint.in(bold, "Your answer (Enter leaves it in the inbox):"))
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is no answer
		typed <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-typed:
		return answer
	case <-ctx.Done():
		return ""
	}
}

func getGoal(ctx context.Context, c *connection, id string) (api.GoalState, error) {
	return client.Get[api.GoalState](ctx, c.Client, client.Path("goals", id))
}

func answerItem(ctx context.Context, c *connection, id, answer string) (api.GoalState, error) {
	return client.Post[api.GoalState](ctx, c.Client, client.Path("inbox", id, "decide"), api.Reply{Answer: answer})
}
