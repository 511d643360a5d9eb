package model_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/scripted"
)

func TestNoCallGoesOutBeforeTheStatedReset(t *testing.T) {
	const week = 7 * 24 * time.Hour
	forEachCaller(t, func(t *testing.T, c caller) {
		synctest.Test(t, func(t *testing.T) {
			provider, troubles := answering(scripted.Reply{Status: 429, Quota: true, RetryAfter: week}), &model.Troubles{}
			door := func(account string) *fixture {
				return newFixture(t, capOf(10*dollar), provider, c.configure, func(config *model.Config) { config.Troubles, config.Provider.Account = troubles, account })
			}
			first, second, reset := door("a"), door("a"), time.Now().Add(week)
			c.post(first, streamed, `"x"`)
			time.Sleep(week - time.Second)
			if got := c.post(second, streamed, `"x"`); got.status != 429 || got.header.Get("Retry-After") != "1" || len(provider.Requests()) != 1 || len(second.ledger.Charges()) != 0 {
				t.Errorf("a second before the reset: %+v, after %d calls", got, len(provider.Requests()))
			}
			for _, f := range []*fixture{first, second} {
				if met := f.heard(model.ProviderError)[0].Trouble; met.Kind != domain.TroubleQuota || met.Account != "a" || !met.Until.Equal(reset) || f.ledger.Spent().Cost != 0 {
					t.Errorf("met %+v", met)
				}
			}
			if got := c.post(door("b"), streamed, `"x"`); got.status != 200 {
				t.Errorf("another account got %+v", got)
			}
			time.Sleep(time.Second)
			if got := c.post(second, streamed, `"x"`); got.status != 200 {
				t.Errorf("at the reset: %+v", got)
			}
		})
	})
}

func TestEachProvidersErrorsAreTyped(t *testing.T) {
	says := func(message string) string { return `{"error":{"message":"` + message + `"}}` }
	// A bubble's clock starts at midnight on 1 January 2000, which is 946684800.
	for _, c := range []struct {
		status  int
		headers string
		body    string
		want    string
	}{
		{401, "", says("no"), "credential"},
		{400, "", `{"code":"Client specified an invalid argument","error":"Incorrect API key provided: xa***"}`, "credential"},
		{400, "", says("Unknown value: Incorrect API key provided"), ""},
		{404, "Retry-After=5", says("no such model"), ""},
		{402, "", says("pay"), "quota"},
		{400, "", says("Your credit balance is too low to access the Anthropic API."), "quota"},
		{400, "", says("You have reached your specified API usage limits. You will regain access on 2000-01-03 at 00:00 UTC."), "quota 48h0m0s"},
		{429, "Anthropic-Ratelimit-Unified-Status=rejected;Anthropic-Ratelimit-Unified-Reset=946688400", "", "quota 1h0m0s"},
		{429, "", `{"error":{"type":"usage_limit_reached","resets_at":946684860}}`, "quota 1m0s"},
		{429, "", says("slow down"), "rate"},
		{429, "Retry-After=9;Retry-After-Ms=8500", "", "rate 8.5s"},
		{429, "Retry-After=Sat, 01 Jan 2000 00:02:00 GMT", "", "rate 2m0s"},
		{429, "Retry-After=1e300", "", "rate 768h0m0s"},
		{429, "Retry-After=-4", "", "rate"},
		{429, "", says("Please try again in 1m3.5s."), "rate 1m3.5s"},
		{429, "X-Ratelimit-Remaining-Tokens=0;X-Ratelimit-Reset-Tokens=6s;X-Ratelimit-Remaining-Requests=7;X-Ratelimit-Reset-Requests=9h", "", "rate 6s"},
		{429, "Anthropic-Ratelimit-Input-Tokens-Remaining=0;Anthropic-Ratelimit-Input-Tokens-Reset=2000-01-01T00:00:30Z", "", "rate 30s"},
		{200, "Content-Type=text/event-stream", `data: {"error":{"code":"rate_limit_exceeded","message":"Try again in 20ms"}}` + "\n\n", "rate 20ms"},
		{200, "Content-Type=text/event-stream", "data: {}\n\n", "outage"},
		{503, "Retry-After=3", "", "outage 3s"},
		{500, "X-Ratelimit-Remaining-Tokens=0;X-Ratelimit-Reset-Tokens=6s", "", "outage"},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, capOf(dollar), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for header := range strings.SplitSeq(c.headers, ";") {
					if name, value, found := strings.Cut(header, "="); found {
						w.Header().Set(name, value)
					}
				}
				canned(c.status, w.Header().Get("Content-Type"), c.body)(w, r)
			}), callers[2].configure)
			start := time.Now()
			callers[2].post(f, streamed, `"x"`)
			var got string
			if met := f.heard(model.ProviderError)[0].Trouble; met != nil {
				if got = string(met.Kind); !met.Until.IsZero() {
					got += " " + met.Until.Sub(start).String()
				}
			}
			if got != c.want {
				t.Errorf("%+v: got %q", c, got)
			}
		})
	}
}
