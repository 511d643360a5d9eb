package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agentos/internal/api"
	"agentos/internal/client"
	"agentos/internal/domain"
)

// carryOn follows a run after an event until it rests, asking its questions if
// someone is there to answer. It prints the outcome and returns the exit status.
func (s *session) carryOn(ctx context.Context, it subject, after int64, detach bool) error {
	if detach {
		return s.show(it)
	}
	for {
		rested, err := s.follow(ctx, it, after)
		if ctx.Err() != nil {
			s.notice("\nDetached; the work goes on.\n  Follow it:  agentos logs %s -f\n  Cancel it:  %s", it.id, it.command("cancel"))
			return exit(exitInterrupted)
		}
		if err != nil {
			return err
		}
		it, after = rested, rested.LastEvent
		attended, paint := !s.json && isTerminal(os.Stdin) && isTerminal(s.stderr), painterFor(s.stderr)
		if it.Status == domain.AwaitingApproval {
			if s.notice("\n%s", strings.TrimSpace(header(paint, it))); attended && s.approves(ctx, it) {
				if _, err := s.server.tell(ctx, it.id, "approve", nil); err != nil {
					return err
				}
				continue
			}
		}
		if it.Question == nil || !attended {
			return cmp.Or(s.show(it), statusOf(it))
		}
		answer := s.ask(ctx, question(paint, *it.Question), "Your answer (Enter leaves it in the inbox):")
		if answer == "" {
			s.notice("\nIt waits for you: agentos inbox answer %s TEXT", it.Question.ID)
			return exit(exitWaiting)
		}
		// After a slip, or an answer given elsewhere, the loop sees how things stand.
		_, err = client.Post[domain.InboxItem](ctx, s.server.Client, client.Path("inbox", it.Question.ID, "decide"), api.Reply{Answer: answer, Local: s.server.local()})
		if problem, refused := errors.AsType[*domain.Problem](err); refused {
			s.notice("%s. %s", problem.Message, problem.Next)
		}
	}
}

func statusOf(it subject) error {
	switch {
	case it.Status == domain.Completed:
		return nil
	case it.Status == domain.Cancelled:
		return exit(exitCancelled)
	case it.StopReason == domain.StopError:
		return exit(exitError)
	case it.Status == domain.Stopped || it.Status == domain.Paused:
		return exit(exitStopped)
	default:
		return exit(exitWaiting)
	}
}

// follow shows a run's progress after an event, and returns its state once it rests.
func (s *session) follow(ctx context.Context, it subject, after int64) (subject, error) {
	view := newProgress(s.stderr, it.RunStanding)
	defer view.close()
	return s.untilRest(ctx, it, after, view.show)
}

// untilRest hands over each event after the one numbered seen, once, until the run is no longer active.
func (s *session) untilRest(ctx context.Context, it subject, seen int64, handle func(domain.Event)) (subject, error) {
	for {
		latest, err := s.server.subject(ctx, it.id)
		resting := err == nil && latest.Status != domain.Active && latest.Status != domain.Draft
		if resting && seen >= latest.LastEvent {
			return latest, nil
		}
		if err == nil {
			err = s.server.Follow(ctx, it.RunID, seen, func(event domain.Event) bool {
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
			return it, err
		}
	}
}

func (s *session) approves(ctx context.Context, it subject) bool {
	answer := s.ask(ctx, strings.TrimSpace(summary(painterFor(s.stderr), it, "")), "Start it? (y, or Enter to leave it for later):")
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}

// ask shows text on the terminal, and reads a line. It returns "" if the operator leaves it for later.
func (s *session) ask(ctx context.Context, text, prompt string) string {
	discardTyped() // what was typed before the question is no answer to it
	fmt.Fprintf(s.stderr, "\n%s\n\n%s ", text, painterFor(s.stderr).in(bold, prompt))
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
