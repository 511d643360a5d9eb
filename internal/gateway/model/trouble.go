package model

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"agentos/internal/domain"
)

// Troubles holds the accounts that must not be called before a stated reset. All doors share one.
// Its zero value is ready to use.
type Troubles struct {
	mu        sync.Mutex
	byAccount map[string]domain.Trouble
}

// Record closes t's account until t.Until, unless it is closed for longer already.
func (ts *Troubles) Record(t domain.Trouble) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.byAccount == nil {
		ts.byAccount = map[string]domain.Trouble{}
	}
	if t.Until.After(ts.byAccount[t.Account].Until) {
		ts.byAccount[t.Account] = t
	}
}

// Lift opens an account before its reset, as when the operator has raised its limit.
func (ts *Troubles) Lift(account string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.byAccount, account)
}

// Of returns the trouble for which an account is closed at that time, if it is.
func (ts *Troubles) Of(account string, now time.Time) (domain.Trouble, bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byAccount[account]
	return t, now.Before(t.Until)
}

// closed refuses a call on an account whose stated reset has not come.
func (d *Door) closed() error {
	now := time.Now()
	t, closed := d.config.Troubles.Of(d.config.Provider.Account, now)
	if !closed {
		return nil
	}
	return &failure{
		status: http.StatusTooManyRequests, notice: ProviderError, trouble: &t, retryAfter: t.Until.Sub(now),
		message: "the provider takes no call on this account before " + t.Until.Format(time.RFC3339),
	}
}

// Some troubles come with the status of a bad request. Only the start of a message
// counts, as the rest may quote what an agent wrote.
var (
	saysDeadKey   = regexp.MustCompile(`^Incorrect API key provided`)
	saysNoCredit  = regexp.MustCompile(`^(Your credit balance is too low|You have reached your specified (workspace )?API usage limits|Your team \S+ has either used all available credits)`)
	saysWait      = regexp.MustCompile(`(?i)try again in ((?:[\d.]+(?:ms|[hms]))+)`)
	saysRegainsOn = regexp.MustCompile(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`)
)

// longestWait is over a month, the longest period of any provider's limits.
const longestWait = 32 * 24 * time.Hour

// TroubleIn returns the trouble that a provider's error tells of, or nil if the request is at fault.
func TroubleIn(status int, header http.Header, body []byte, now time.Time) *domain.Trouble {
	failure, text := errorIn(body), errorText(status, body)
	is := func(name string) bool { return failure.Get("code").Str == name || failure.Get("type").Str == name }
	var t domain.Trouble
	switch {
	case status == http.StatusUnauthorized || saysDeadKey.MatchString(text):
		return &domain.Trouble{Kind: domain.TroubleCredential}
	case status == http.StatusPaymentRequired || is("insufficient_quota") || is("usage_limit_reached") || saysNoCredit.MatchString(text),
		status == http.StatusTooManyRequests && header.Get("Anthropic-Ratelimit-Unified-Status") == "rejected":
		t.Kind = domain.TroubleQuota
	case status == http.StatusTooManyRequests:
		t.Kind = domain.TroubleRate
	case status >= http.StatusInternalServerError:
		t.Kind = domain.TroubleOutage
	default:
		return nil
	}
	wait := cmp.Or(retryAfter(header, now), waitInError(failure, text, now))
	if t.Kind != domain.TroubleOutage { // the limits' headers come with every answer
		wait = cmp.Or(wait, waitForLimits(header, now))
	}
	if wait > 0 {
		t.Until = now.Add(min(wait, longestWait)).UTC().Round(time.Microsecond)
	}
	return &t
}

// seconds reads a number of them. It and the functions below return 0 for a wait that is not stated.
func seconds(number string) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n, 1e9) * float64(time.Second))
	}
	return 0
}

func waitFor(reset, now time.Time) time.Duration { return max(reset.Sub(now), 0) }

func retryAfter(header http.Header, now time.Time) time.Duration {
	date, _ := http.ParseTime(header.Get("Retry-After")) // if it is none, it is long past
	return cmp.Or(seconds(header.Get("Retry-After-Ms"))/1000, seconds(header.Get("Retry-After")), waitFor(date, now))
}

func waitInError(failure gjson.Result, text string, now time.Time) time.Duration {
	wait := cmp.Or(waitFor(time.Unix(failure.Get("resets_at").Int(), 0), now), seconds(failure.Get("resets_in_seconds").String()))
	if said := saysWait.FindStringSubmatch(text); said != nil && wait == 0 {
		wait, _ = time.ParseDuration(said[1])
	}
	if said := saysRegainsOn.FindStringSubmatch(text); said != nil && wait == 0 {
		date, _ := time.Parse("2006-01-02 at 15:04", said[1])
		wait = waitFor(date, now)
	}
	return wait
}

// waitForLimits returns the time until every limit that is used up has been reset.
func waitForLimits(header http.Header, now time.Time) (wait time.Duration) {
	if header.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" {
		reset, _ := strconv.ParseInt(header.Get("Anthropic-Ratelimit-Unified-Reset"), 10, 64)
		wait = waitFor(time.Unix(reset, 0), now)
	}
	for _, limit := range []string{"Requests", "Tokens", "Input-Tokens", "Output-Tokens"} {
		if header.Get("Anthropic-Ratelimit-"+limit+"-Remaining") == "0" {
			reset, _ := time.Parse(time.RFC3339, header.Get("Anthropic-Ratelimit-"+limit+"-Reset"))
			wait = max(wait, waitFor(reset, now))
		}
		if header.Get("X-Ratelimit-Remaining-"+limit) == "0" {
			left, _ := time.ParseDuration(header.Get("X-Ratelimit-Reset-" + limit))
			wait = max(wait, left)
		}
	}
	return wait
}
