package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// threadLength bounds what an agent is told of a thread. The newest entries are kept.
const threadLength = 48 << 10

// Thread tells an agent what has been said on its run, oldest first: messages,
// the operator's answers, and the calls that have changed something outside. It also returns how many messages there are.
func Thread(ctx context.Context, s *store.Store, runID string) (string, int, error) {
	type entry struct {
		at   time.Time
		text string
	}
	var entries, deliveries []entry
	messages, err := store.List[domain.Message](ctx, s, runID)
	if err != nil {
		return "", 0, err
	}
	state, err := s.RunState(ctx, runID)
	if err != nil {
		return "", 0, err
	}
	for _, m := range messages {
		if said, source := (entry{m.At, m.From + " wrote: " + m.Text}), state.Run.Source; source != nil && m.From == source.String() {
			deliveries = append(deliveries, said)
		} else {
			entries = append(entries, said)
		}
	}
	for _, item := range state.Inbox {
		if item.Answer != nil && !slices.Contains([]domain.QuestionKind{domain.AboutResult, domain.AboutPlan, domain.AboutDeadline, domain.AboutStart}, item.Kind) {
			entries = append(entries, entry{item.SettledAt, "The operator was asked: " + item.Question.Question + "\n" + Told(*item)})
		}
	}
	calls, err := s.MutatingCalls(ctx, runID)
	for _, call := range calls {
		entries = append(entries, entry{call.SentAt, toldOfCall(call)})
	}
	// A stream of deliveries must not push out what the operator said, or what has been done already.
	room := threadLength - 100 // for the line that counts the rest
	for _, e := range entries {
		room -= len(e.text)
	}
	room = max(room, threadLength/4)
	for i, delivery := range slices.Backward(deliveries) {
		if room -= len(delivery.text); room < 0 {
			entries = append(entries, entry{delivery.at, fmt.Sprintf("(%d earlier deliveries are left out)", i+1)})
			break
		}
		entries = append(entries, delivery)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.at.Compare(b.at) })

	var lines []string
	for size, i := 0, len(entries)-1; i >= 0; i-- {
		if size += len(entries[i].text); size > threadLength {
			lines = append(lines, fmt.Sprintf("(%d earlier entries are left out)", i+1))
			break
		}
		// Indented, so that nothing in an entry can pass for the start of another.
		lines = append(lines, "- "+strings.ReplaceAll(entries[i].text, "\n", "\n  "))
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n"), len(messages), err
}

// Told puts an item's answer in words for the agent.
func Told(item domain.InboxItem) string {
	answer := item.Answer
	switch {
	case answer.TimedOut && item.Kind == domain.AboutTask:
		return "Nobody answered in time, so nothing is approved. Your default applies: " + answer.Text
	case answer.TimedOut:
		return "Nobody answered in time, so nothing is approved."
	case item.Kind == domain.AboutTask && answer.Option != "":
		return "The operator chose: " + answer.Text
	case item.Kind == domain.AboutTask:
		return "The operator answers: " + answer.Text
	case item.Kind == domain.AboutChore || item.Kind == domain.AboutGate || item.Kind == domain.AboutRun:
		return strings.TrimSpace("The operator answers: " + answer.Option + ". " + answer.Text)
	case item.Approved() && len(answer.Arguments) > 0:
		return "The operator approved the call, with these arguments in place of yours: " + string(answer.Arguments)
	case item.Approved():
		return "The operator approved the call."
	case item.Kind == domain.AboutApproval:
		return strings.TrimSpace("The operator denied the call, so it was not made. " + answer.Text)
	case item.Chose(domain.OptionHappened):
		return "Its answer was lost, but the operator says that the call took effect. Do not repeat it."
	case item.Chose(domain.OptionFailed):
		return "The operator says that the call did not take effect. You may make it again."
	default:
		return "Nobody knows whether the call took effect."
	}
}

func toldOfCall(call domain.SentCall) string {
	text := fmt.Sprintf("%s was called with %s", toolName(call.Server, call.Tool), domain.Clip(string(call.Arguments), 1<<10))
	switch call.Status {
	case domain.CallAnswered:
		return text + ". Do not repeat that. It answered:\n" + domain.Untrusted(call.Name(), domain.Clip(call.Result, 4<<10))
	case domain.CallFailed:
		return text + ", but the call did not run:\n" + domain.Untrusted(call.Name(), domain.Clip(call.Result, 1<<10))
	default:
		return text + ", and no answer came back."
	}
}
