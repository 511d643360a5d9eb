package model_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/gateway/model/modeltest"
	"agentos/internal/scripted"
)

// loop has clients call through doors of their own until each is refused for lack of budget.
func loop(t *testing.T, clients int, ledger *modeltest.Ledger, provider http.Handler, changes ...func(*model.Config)) {
	var running sync.WaitGroup
	for client := range clients {
		f := newFixture(t, ledger, provider, changes...)
		running.Go(func() {
			got := f.post(harnessRequest(client))
			for got.status == http.StatusOK {
				got = f.post(harnessRequest(client))
			}
			if got.status != http.StatusPaymentRequired || len(f.heard(model.SpendStop)) == 0 || len(f.heard(model.NearCap)) > 1 {
				t.Errorf("client %d ended with %+v", client, got)
			}
		})
	}
	running.Wait()
}

func TestLoopingClientsUseMostOfTheCapAndNoMore(t *testing.T) {
	for _, c := range []struct {
		clients int
		limit   domain.Money
		output  int64
	}{{1, dollar, 1000}, {20, dollar, 1000}, {20, 5 * dollar, 4000}, {20, 10 * dollar, 1_000_000}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			ledger := capOf(c.limit)
			provider := scripted.New(key, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "more", OutputTokens: c.output} })
			loop(t, c.clients, ledger, provider)
			billed := provider.Meter()
			t.Logf("used %.1f%% of the cap", 100*float64(billed)/float64(c.limit))
			if billed > c.limit || billed < c.limit*85/100 || ledger.Spent().Cost != billed || ledger.Reserved() != (budget.Amount{}) {
				t.Errorf("the provider billed %s; the ledger has %+v spent and %+v held", billed, ledger.Spent(), ledger.Reserved())
			}
		})
	}
}

func TestATokenCapStopsAFreeModel(t *testing.T) {
	const limit = 200_000
	ledger := modeltest.NewLedger(budget.Amount{Cost: dollar, Tokens: limit})
	loop(t, 5, ledger, answering(), func(c *model.Config) { c.Prices = budget.Prices{opus: {Free: true}} })
	if spent := ledger.Spent(); spent.Cost != 0 || spent.Tokens > limit || spent.Tokens < limit*85/100 {
		t.Errorf("spent %+v", spent)
	}
}

func TestACountLetsACallKeepItsOutputCap(t *testing.T) {
	for status, keeps := range map[int]bool{http.StatusOK: true, http.StatusNotFound: false, 529: false} {
		provider := answering()
		var handler http.Handler = provider
		if status != http.StatusOK {
			handler = uncounted(status, provider)
		}
		got := newFixture(t, capOf(75*cent), handler).post(harnessRequest(0))
		if got.status != http.StatusOK || (provider.Requests()[0].MaxTokens == 32000) != keeps {
			t.Errorf("count status %d: got %d with a cap of %d", status, got.status, provider.Requests()[0].MaxTokens)
		}
	}
}

func TestAnOutageOfTheCountIsNoSpendStop(t *testing.T) {
	for _, c := range []struct {
		limit             domain.Money
		countStatus, want int
	}{{20 * cent, 529, 529}, {20 * cent, 401, 401}, {20 * cent, 404, 402}, {cent, 529, 402}} {
		f := newFixture(t, capOf(c.limit), uncounted(c.countStatus, answering()))
		if got := f.post(harnessRequest(0)); got.status != c.want || (len(f.heard(model.SpendStop)) == 1) != (c.want == 402) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestAPDFIsCountedOrHeldAtTheWholeContext(t *testing.T) {
	pdf := ask("", `[{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JVBERg=="}}]`)
	if got := newFixture(t, capOf(dollar), answering()).post(pdf); got.status != http.StatusOK {
		t.Errorf("with a count: %+v", got)
	}
	if got := newFixture(t, capOf(4*dollar), uncounted(404, answering())).post(pdf); got.status != http.StatusPaymentRequired {
		t.Errorf("without a count: %+v", got)
	}
}

func TestWaitingForOtherCalls(t *testing.T) {
	for name, c := range map[string]struct {
		othersHold domain.Money
		othersTake time.Duration
		wantStatus int
		wantWait   time.Duration
		wantLower  bool
	}{
		"they settle in time":           {50 * cent, time.Minute, 200, time.Minute, false},
		"they do not, so it is lowered": {50 * cent, time.Hour, 200, 240 * time.Second, true},
		"they hold everything":          {99 * cent, time.Hour, 429, 240 * time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				provider := answering()
				f := newFixture(t, capOf(dollar), provider)
				id, _, _ := f.ledger.Reserve(t.Context(), opus, budget.Amount{Cost: c.othersHold})
				defer time.AfterFunc(c.othersTake, func() { _, _ = f.ledger.Settle(t.Context(), id, domain.Charge{Cost: cent}) }).Stop()

				start := time.Now()
				got := f.post(ask("", `"x"`))
				if got.status != c.wantStatus || time.Since(start) != c.wantWait || len(f.heard(model.SpendStop)) > 0 {
					t.Fatalf("got %+v after %s", got, time.Since(start))
				}
				for _, sent := range provider.Requests() {
					if (sent.MaxTokens < 32000) != c.wantLower {
						t.Errorf("the output cap was %d", sent.MaxTokens)
					}
				}
			})
		})
	}
}

func TestALoweredCapLeavesRoomAfterThinking(t *testing.T) {
	for limit, wantStatus := range map[domain.Money]int{20 * cent: 200, 5 * cent: 200, 3 * cent: 402} {
		provider := answering()
		got := newFixture(t, capOf(limit), provider).post(ask(`"thinking":{"type":"enabled","budget_tokens":31999},`, `"x"`))
		if got.status != wantStatus {
			t.Errorf("with %s: got %+v", limit, got)
		}
		for _, sent := range provider.Requests() {
			if thinking := gjson.GetBytes(sent.Body, "thinking.budget_tokens").Int(); sent.MaxTokens-thinking < 1024 {
				t.Errorf("with %s: %d of %d tokens are for thinking", limit, thinking, sent.MaxTokens)
			}
		}
	}
}

func TestOnlyACutByALoweredCapIsASpendStop(t *testing.T) {
	for _, options := range []string{streamed, ""} {
		for _, c := range []struct {
			limit  domain.Money
			output int64
			stops  int
		}{{30 * cent, 50_000, 1}, {30 * cent, 100, 0}, {10 * dollar, 50_000, 0}} {
			f := newFixture(t, capOf(c.limit), answering(scripted.Reply{Text: "x", OutputTokens: c.output}))
			if got := f.post(ask(options, `"x"`)); got.status != http.StatusOK || len(f.heard(model.SpendStop)) != c.stops {
				t.Errorf("%s %+v: got %d, heard %+v", options, c, got.status, f.heard(model.SpendStop))
			}
		}
	}
}

func TestASpendStopComesAfterSettlementAndBeforeTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		proceed := make(chan struct{})
		f := newFixture(t, capOf(30*cent), answering(scripted.Reply{Text: "words", OutputTokens: 50_000}), func(c *model.Config) {
			c.Notify = func(n model.Notice) {
				if n.Kind == model.SpendStop {
					<-proceed
				}
			}
		})
		chunks := make(chan string, 100)
		go func() {
			response, err := f.client.Do(f.request(messages, ask(streamed, `"x"`)))
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			for buffer := make([]byte, 4096); ; {
				n, err := response.Body.Read(buffer)
				if chunks <- string(buffer[:n]); err != nil {
					return
				}
			}
		}()
		seen := func() (text string) {
			for synctest.Wait(); len(chunks) > 0; {
				text += <-chunks
			}
			return text
		}

		if text := seen(); !strings.Contains(text, "words") || strings.Contains(text, "max_tokens") || f.onlyCharge().Estimated {
			t.Errorf("before the notice the client saw %s", text)
		}
		close(proceed)
		if text := seen(); !strings.Contains(text, "max_tokens") || !strings.Contains(text, "message_stop") {
			t.Errorf("after the notice the client saw %s", text)
		}
	})
}

func TestTheWarningComesOnceAndBeforeTheStop(t *testing.T) {
	f := newFixture(t, capOf(dollar), scripted.New(key, func(scripted.Request) scripted.Reply { return scripted.Reply{OutputTokens: 1000} }))
	for f.post(ask("", `"x"`)).status == http.StatusOK {
		if spent, warnings := f.ledger.Spent().Cost, len(f.heard(model.NearCap)); (spent >= 80*cent) != (warnings == 1) {
			t.Fatalf("%d warnings at %s", warnings, spent)
		}
	}
	if stops := f.heard(model.SpendStop); len(stops) != 1 || stops[0].Status != http.StatusPaymentRequired {
		t.Errorf("heard %+v", stops)
	}
}

func TestAGrantedSearchIsBoundedAndReserved(t *testing.T) {
	grant := func(c *model.Config) { c.WebSearches = 3 }
	for _, c := range []struct {
		asked string
		limit domain.Money
		want  int64 // 0 if it does not fit
	}{{``, 10 * dollar, 3}, {`,"max_uses":8`, 10 * dollar, 3}, {`,"max_uses":1`, dollar, 1}, {``, dollar, 0}} {
		provider := answering()
		got := newFixture(t, capOf(c.limit), provider, grant).post(ask(`"tools":[{"name":"mine"},{"type":"web_search_20250305","name":"web_search"`+c.asked+`}],`, `"x"`))
		var uses int64
		for _, sent := range provider.Requests() {
			uses = gjson.GetBytes(sent.Body, "tools.1.max_uses").Int()
		}
		if uses != c.want || (got.status == http.StatusOK) != (c.want > 0) {
			t.Errorf("%+v: got %d with max_uses %d", c, got.status, uses)
		}
	}
}
