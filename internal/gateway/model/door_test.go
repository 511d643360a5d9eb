package model_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/gateway/model"
	"agentos/internal/scripted"
)

func TestACallIsForwardedAsItCameWithTheRealKey(t *testing.T) {
	for _, options := range []string{streamed, " \n"} {
		provider := answering(scripted.Say("hello aos_ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		f := newFixture(t, capOf(10*dollar), provider)
		body := ask(options, `"caf\u00e9"`)
		request := f.request(messages, body)
		request.Header = http.Header{
			"Authorization": {"Bearer " + token}, "Anthropic-Beta": {"a", "b"},
			"Anthropic-Workspace-Id": {"other"}, "Cookie": {"c"}, "Accept-Encoding": {"gzip"},
		}
		if got := f.do(request); got.err != nil || !strings.Contains(got.body, "hello aos_ABCDEFGHIJKLMNOPQRSTUVWXYZ") {
			t.Fatalf("got %+v", got)
		}

		sent := provider.Requests()[0]
		sent.Header.Del("Content-Length")
		sent.Header.Del("User-Agent")
		want := http.Header{"X-Api-Key": {key}, "Anthropic-Beta": {"a", "b"}, "Content-Type": {"application/json"}}
		if string(sent.Body) != body || fmt.Sprint(sent.Header) != fmt.Sprint(want) {
			t.Errorf("the provider got %v %s", sent.Header, sent.Body)
		}
		if charge := f.onlyCharge(); charge.Cost != provider.Meter() || charge.Estimated || charge.Model != opus {
			t.Errorf("booked %+v, and the provider billed %d", charge, provider.Meter())
		}
		f.door.Close()
		if len(f.notices) != 3 || len(f.heard(model.Answered)) != 1 || len(f.heard(model.Activity)) != 2 {
			t.Errorf("heard %+v", f.notices)
		}
	}
}

func TestOnlyGrantedRequestsReachTheProvider(t *testing.T) {
	hello := ask("", `"hello"`)
	withModel := func(name string) string { return strings.Replace(hello, opus, name, 1) }
	for name, c := range map[string]struct {
		path, body string
		change     func(*http.Request)
		want       int
	}{
		"a message":         {"/v1/messages", hello, nil, 200},
		"a dated model":     {messages, withModel(opus + "-20261201"), nil, 200},
		"a count":           {"/v1/messages/count_tokens", `{"model":"` + opus + `","messages":[]}`, nil, 200},
		"unknown length":    {messages, hello, func(r *http.Request) { r.ContentLength = -1 }, 200},
		"no token":          {messages, hello, func(r *http.Request) { r.Header.Del("X-Api-Key") }, 401},
		"a wrong token":     {messages, hello, func(r *http.Request) { r.Header.Set("X-Api-Key", key) }, 401},
		"another path":      {"/v1/messages/batches", hello, nil, 404},
		"a climbing path":   {"/v1/messages/../files", hello, nil, 404},
		"another query":     {"/v1/messages?model=x", hello, nil, 404},
		"another method":    {messages, hello, func(r *http.Request) { r.Method = http.MethodPut }, 404},
		"compressed":        {messages, hello, func(r *http.Request) { r.Header.Set("Content-Encoding", "gzip") }, 415},
		"another model":     {messages, withModel("claude-fable-5-2"), nil, 403},
		"an unpriced model": {messages, withModel("unpriced"), nil, 403},
		"no output cap":     {messages, strings.Replace(hello, `"max_tokens":32000,`, "", 1), nil, 400},
		"a count of a URL":  {"/v1/messages/count_tokens", ask("", `[{"type":"image","source":{"type":"url","url":"u"}}]`), nil, 400},
	} {
		t.Run(name, func(t *testing.T) {
			var reached atomic.Bool
			f := newFixture(t, capOf(10*dollar), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				reached.Store(true)
				answering().ServeHTTP(w, r)
			}))
			request := f.request(c.path, c.body)
			if c.change != nil {
				c.change(request)
			}
			got, allowed := f.do(request), c.want == http.StatusOK
			if got.status != c.want || reached.Load() != allowed || (len(f.heard(model.Refused)) == 0) != allowed {
				t.Errorf("got %+v; reached the provider: %v; heard %+v", got, reached.Load(), f.heard(model.Refused))
			}
		})
	}
}

func TestADoorWithoutATokenAdmitsNobody(t *testing.T) {
	f := newFixture(t, capOf(dollar), answering(), func(c *model.Config) { c.Token = "" })
	request := f.request(messages, ask("", `"x"`))
	request.Header.Del("X-Api-Key")
	if got := f.do(request); got.status != http.StatusUnauthorized {
		t.Errorf("got %+v", got)
	}
}

type spaces struct{ read *atomic.Int64 }

func (s spaces) Read(buffer []byte) (int, error) {
	s.read.Add(int64(len(buffer)))
	return copy(buffer, strings.Repeat(" ", len(buffer))), nil
}

func TestAnOversizedRequestIsRefused(t *testing.T) {
	f := newFixture(t, capOf(dollar), answering())
	for length, mostRead := range map[int64]int64{model.MaxRequestBytes + 1: 0, -1: model.MaxRequestBytes + 1} {
		body := spaces{new(atomic.Int64)}
		request, recorder := f.request(messages, ""), httptest.NewRecorder()
		request.Body, request.ContentLength = io.NopCloser(body), length
		f.door.ServeHTTP(recorder, request)
		if recorder.Code != http.StatusRequestEntityTooLarge || !strings.Contains(recorder.Body.String(), "64 MiB") || body.read.Load() > mostRead {
			t.Errorf("length %d: got %d %s after reading %d bytes", length, recorder.Code, recorder.Body, body.read.Load())
		}
	}
}

func TestRequestsBeyondTheMemoryBoundWaitUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hold := make(chan struct{})
		provider := scripted.New(key, func(scripted.Request) scripted.Reply { return scripted.Reply{Hold: hold} })
		f := newFixture(t, capOf(1000*dollar), provider)
		var calls []<-chan answer
		for range 70 {
			calls = append(calls, f.start(ask("", `"x"`)))
		}
		synctest.Wait()
		if got := len(provider.Requests()); got != 64 {
			t.Errorf("%d calls were in flight", got)
		}
		close(hold)
		for _, call := range calls {
			if got := <-call; got.status != http.StatusOK {
				t.Errorf("got %+v", got)
			}
		}
	})
}

func TestTheKeyNeverGoesBack(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(key))
	for _, provider := range []http.Handler{
		canned(401, "application/json", `{"type":"error","error":{"message":"bad key `+key+` or `+encoded+`"}}`),
		canned(200, "application/json", `{"text":"`+key+`"}`),
		canned(200, "text/event-stream", "data: "+key+"\n\n"+`data: {"type":"error","error":{"message":"`+encoded+`"}}`+"\n\n"),
	} {
		f := newFixture(t, capOf(dollar), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Request-Id", key)
			w.Header().Set("X-Echo", key)
			provider.ServeHTTP(w, r)
		}))
		got := f.post(ask("", `"x"`))
		if all := fmt.Sprint(got, f.heard(model.ProviderError)); strings.Contains(all, key) || strings.Contains(all, encoded) || !strings.Contains(got.body, "[redacted]") {
			t.Errorf("got %s", all)
		}
	}
}

func TestARedirectIsNeitherFollowedNorPassedOn(t *testing.T) {
	var calls atomic.Int64
	f := newFixture(t, capOf(dollar), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.Redirect(w, r, "http://elsewhere.test/", http.StatusTemporaryRedirect)
	}))
	got := f.post(ask("", `"x"`))
	if got.status != http.StatusBadGateway || got.header.Get("Location") != "" || calls.Load() != 1 || f.onlyCharge().Cost != 0 {
		t.Errorf("got %+v after %d calls", got, calls.Load())
	}
}

func TestFailureToConnectCostsNothing(t *testing.T) {
	f := newFixture(t, capOf(dollar), answering(), func(c *model.Config) {
		c.Client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("no route to proxy.corp")
		}
	})
	got, heard := f.post(ask("", `"x"`)), f.heard(model.ProviderError)
	if got.status != http.StatusBadGateway || strings.Contains(got.body, "proxy.corp") || f.onlyCharge() != (domain.Charge{Model: opus}) {
		t.Errorf("got %+v, booked %+v", got, f.onlyCharge())
	}
	if len(heard) != 1 || !strings.Contains(heard[0].Message, "proxy.corp") {
		t.Errorf("heard %+v", heard)
	}
}

func TestAStreamIsPassedOnAtOnceAndSettledWhenItsClientLeaves(t *testing.T) {
	f := newFixture(t, capOf(dollar), answering(scripted.Reply{Hold: make(chan struct{})}))
	settled := f.ledger.Settled()
	response, err := f.client.Do(f.request(messages, ask(streamed, `"x"`)))
	if err != nil {
		t.Fatal(err)
	}
	var first, name string
	if _, err := fmt.Fscan(response.Body, &first, &name); err != nil || name != "message_start" {
		t.Errorf("read %q, %v", name, err)
	}
	response.Body.Close()
	<-settled
	if charge := f.onlyCharge(); !charge.Estimated || charge.Usage.OutputTokens != 32000 {
		t.Errorf("booked %+v", charge)
	}
}

func TestCloseEndsAndSettlesEveryKindOfCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled := scripted.Reply{Hold: make(chan struct{})}
		f := newFixture(t, capOf(2*dollar), answering(scripted.Say(strings.Repeat("long ", 20_000)), stalled, stalled))
		unread, err := f.client.Do(f.request(messages, ask(streamed, `"x"`)))
		if err != nil {
			t.Fatal(err)
		}
		defer unread.Body.Close()
		calls := []<-chan answer{f.start(ask(streamed, `"x"`)), f.start(ask("", `"x"`))}
		synctest.Wait()
		calls = append(calls, f.start(ask("", `"waits for budget"`)))
		upload, feed := io.Pipe()
		defer feed.Close()
		unsent := f.request(messages, "")
		unsent.Body, unsent.ContentLength = upload, 100
		go f.do(unsent)
		synctest.Wait()

		f.door.Close()
		if held, charges := f.ledger.Reserved(), f.ledger.Charges(); held != (budget.Amount{}) || len(charges) != 3 {
			t.Errorf("held %+v, booked %+v", held, charges)
		}
		for _, call := range calls {
			if got := <-call; got.err == nil {
				t.Errorf("a call ended with %+v", got)
			}
		}
		if got := f.post(ask("", `"x"`)); got.status != http.StatusForbidden {
			t.Errorf("a later call got %+v", got)
		}
		if heard := append(f.heard(model.ProviderError), f.heard(model.SpendStop)...); len(heard) > 0 {
			t.Errorf("heard %+v", heard)
		}
	})
}

func TestARevokedAttemptCannotSpend(t *testing.T) {
	provider := answering()
	f := newFixture(t, capOf(dollar), provider)
	f.ledger.Revoke()
	if got := f.post(ask("", `"x"`)); got.status != http.StatusForbidden || len(provider.Requests()) > 0 || len(f.heard(model.SpendStop)) > 0 {
		t.Errorf("got %+v", got)
	}
}

// busyLedger fails the first Settle.
type busyLedger struct {
	model.Ledger
	failed atomic.Bool
}

func (l *busyLedger) Settle(ctx context.Context, id string, charge domain.Charge) (budget.Room, error) {
	if !l.failed.Swap(true) {
		return budget.Room{}, errors.New("the database is busy")
	}
	return l.Ledger.Settle(ctx, id, charge)
}

func TestAFailedSettlementIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		provider := answering()
		f := newFixture(t, capOf(dollar), provider, func(c *model.Config) { c.Ledger = &busyLedger{Ledger: c.Ledger} })
		if got := f.post(ask(streamed, `"x"`)); got.status != http.StatusOK || f.onlyCharge().Cost != provider.Meter() {
			t.Errorf("got %+v, booked %+v", got, f.onlyCharge())
		}
	})
}
