package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"agentos/internal/api"
	"agentos/internal/domain"
)

// progress shows a run as it goes. Milestones scroll by. On a terminal a block
// below them is redrawn with the phase, the current tool call, the spend and each
// check; elsewhere, phases and tool calls are lines too.
type progress struct {
	out      io.Writer
	paint    painter
	live     bool
	mandate  domain.Mandate
	since    time.Time
	done     chan struct{}
	spinning sync.WaitGroup

	mu       sync.Mutex // guards the fields below, and out
	drawn    int        // lines of the block that are on the screen
	frame    int
	agent    string // the running agent attempt's id
	attempt  int
	phase    string
	activity string
	spend    domain.Money
	checks   map[string]domain.CheckProgress
	refusals map[string]bool // each is shown once
}

func newProgress(out io.Writer, run api.RunStanding) *progress {
	p := &progress{
		out: out, paint: painterFor(out), live: isTerminal(out) && os.Getenv("TERM") != "dumb",
		mandate: run.Mandate, since: time.Now().Add(-run.Elapsed.Std()), done: make(chan struct{}),
		attempt: run.Attempts, phase: "waiting for a free sandbox", spend: run.Spend, checks: map[string]domain.CheckProgress{}, refusals: map[string]bool{},
	}
	if p.live {
		p.spinning.Go(p.spin)
	}
	return p
}

func (p *progress) spin() {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-tick.C:
			p.mu.Lock()
			p.frame++
			p.redrawLocked("", p.blockLocked())
			p.mu.Unlock()
		}
	}
}

func (p *progress) close() {
	close(p.done)
	p.spinning.Wait()
	p.redrawLocked("", nil)
}

func (p *progress) show(event domain.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if line := p.noteLocked(event); line != "" {
		p.redrawLocked(line+"\n", p.blockLocked())
	}
}

// dataOf returns the zero value for an event whose data was too long to be inline.
func dataOf[T any](event domain.Event) (data T) {
	_ = json.Unmarshal(event.Data, &data)
	return data
}

// noteLocked takes an event in, and returns the line that it deserves, if any.
func (p *progress) noteLocked(event domain.Event) string {
	text := plain(domain.Headline(event.Text, 200))
	unlessLive := func(line string) string {
		if p.live {
			return ""
		}
		return line
	}
	switch event.Type {
	case domain.EventAttemptStarted:
		if a := dataOf[domain.Attempt](event); a.Kind == domain.KindAgent {
			p.agent, p.attempt, p.phase, p.activity = a.ID, a.Number, "starting", ""
			if a.Task != "" {
				return p.paint.in(bold, plain(fmt.Sprintf("%s: attempt %d by %s", a.Task, a.Number, a.Agent)))
			}
			return p.paint.in(bold, fmt.Sprintf("Attempt %d", a.Number))
		}
	case domain.EventAttemptEnded:
		if event.AttemptID == p.agent {
			p.agent, p.phase, p.activity = "", "going on", ""
		}
	case domain.EventPhase:
		if p.agent == "" || event.AttemptID == p.agent || strings.HasPrefix(p.phase, "starting") {
			p.phase, p.activity = text, ""
		}
		return unlessLive("  " + text)
	case domain.EventToolCall, domain.EventCall:
		if event.Type == domain.EventCall && text == p.activity {
			break // the harness has told of it
		}
		p.activity = text
		return unlessLive("    " + text)
	case domain.EventOutput:
		output := strings.TrimSpace(event.Text)
		p.activity = plain(domain.Headline(output[strings.LastIndexAny(output, "\r\n")+1:], 200))
	case domain.EventMessage, domain.EventThread:
		return "  " + p.paint.in(faint, text)
	case domain.EventCharge:
		p.spend = max(p.spend, dataOf[domain.Charged](event).RunSpend)
	case domain.EventCheck:
		check := dataOf[domain.CheckProgress](event)
		if p.checks[check.CriterionID] = check; check.Status != domain.Pending {
			return "  " + p.markOf(check) + " " + text
		}
	case domain.EventRoute:
		return p.paint.in(faint, plain(event.Text))
	case domain.EventPull:
		return "  " + text
	case domain.EventWait:
		p.phase, p.activity = "waiting", ""
		return "  " + p.paint.in(yellow, text)
	case domain.EventWarning:
		return "  " + p.paint.in(yellow, "! "+text)
	case domain.EventRefused:
		if !p.refusals[text] {
			p.refusals[text] = true
			return "  " + p.paint.in(yellow, "refused: "+text)
		}
	case domain.EventDecision:
		if d := dataOf[domain.Decision](event); d.Action == domain.Retry || d.Budget != nil || len(d.Spawn)+len(d.Close) > 0 {
			return "  " + p.paint.in(yellow, strings.TrimPrefix(text, string(domain.Continue)+": "))
		}
	default:
	}
	return ""
}

// markOf keeps ticks and crosses for the agent's work.
func (p *progress) markOf(check domain.CheckProgress) string {
	if check.Before {
		return mark(p.paint, domain.Pending)
	}
	return mark(p.paint, check.Status)
}

func (p *progress) blockLocked() []string {
	if !p.live {
		return nil
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	lines := []string{"", fmt.Sprintf("%c %s  %s", spinner[p.frame%len(spinner)], p.phase,
		p.paint.in(faint, fmt.Sprintf("attempt %d · %s of %s · %s", max(p.attempt, 1), p.spend, p.mandate.Budget.Cost, time.Since(p.since).Round(time.Second))))}
	if p.activity != "" {
		lines = append(lines, "  "+p.paint.in(faint, strings.ReplaceAll(p.activity, "\t", " ")))
	}
	for _, criterion := range p.mandate.Criteria {
		check, state := p.checks[criterion.ID], "not run yet"
		if check.Tree != "" {
			state = strings.Replace(string(check.Status), string(domain.Pending), "running", 1) + " on " + check.Tree
		}
		name := nameOf(criterion, 50)
		lines = append(lines, fmt.Sprintf("  %s %s  %s", p.markOf(check), name, p.paint.in(faint, plain(state))))
	}
	return lines
}

// redrawLocked writes above where the block was, and then the new block.
func (p *progress) redrawLocked(above string, block []string) {
	var screen strings.Builder
	if p.drawn > 0 {
		screen.WriteString("\r" + ansi.CursorUp(p.drawn) + ansi.EraseScreenBelow)
	}
	screen.WriteString(above)
	if p.drawn = 0; len(block) > 0 {
		// A line that wrapped, or scrolled away, could not be erased.
		width, height, _ := term.GetSize(int(p.out.(*os.File).Fd()))
		for _, line := range block[:min(len(block), cmp.Or(height, 24)-1)] {
			screen.WriteString(ansi.Truncate(line, cmp.Or(width, 80)-1, "…") + "\n")
			p.drawn++
		}
	}
	_, _ = io.WriteString(p.out, screen.String()) // progress is not worth failing for
}
