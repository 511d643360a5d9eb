// Package model is the door through which a sandbox calls its model provider.
// It keeps the provider's key outside the sandbox, passes only what the attempt
// is granted, and holds the most that a call can cost before letting it go.
package model

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"sync"

	"agentos/internal/budget"
	"agentos/internal/domain"
	"agentos/internal/gateway/inflight"
	"agentos/internal/redact"
)

// Ledger is one attempt's view of the budgets that enclose it.
type Ledger interface {
	// Reserve holds worst in every enclosing budget at once. If it does not fit,
	// id is "" and nothing is held. room is as after the call. The error is
	// budget.ErrRevoked once the attempt is cancelled or has ended.
	Reserve(ctx context.Context, model string, worst budget.Amount) (id string, room budget.Room, err error)
	// Settle books the charge and frees the hold, exactly once per id. The door
	// repeats a Settle that failed.
	Settle(ctx context.Context, id string, charge domain.Charge) (budget.Room, error)
	// Settled returns a channel that is closed at the next settlement in any
	// budget. Take it before Reserve.
	Settled() <-chan struct{}
}

// Provider is where calls go.
type Provider struct {
	BaseURL string // without /v1 for Messages, and with it for the other APIs
	APIs    []domain.API
	// Compatible marks another maker's server for OpenAI's APIs. Those count no input, and
	// some ignore any output cap but max_tokens.
	Compatible bool
	Key        string
	Account    string // names Key in a Trouble
	// Subscription says that Key is a subscriber's token.
	Subscription bool
	// TakesNoCap says that it refuses an output cap, so that each call holds the most that a model writes.
	TakesNoCap bool
}

// Config describes one attempt's door.
type Config struct {
	Token    string // what the sandbox presents in place of a key; empty admits nobody
	Provider Provider
	Prices   budget.Prices
	Models   []string // the granted models; empty grants none
	// WebSearches is how often the provider may search the web in one call.
	WebSearches int
	Ledger      Ledger
	Client      *http.Client // from NewClient, shared by all doors
	Troubles    *Troubles    // shared too; nil keeps them to this door
	// Notify, if set, is called on the goroutine of the call that it concerns, so
	// possibly concurrently. It must not wait for Close.
	Notify func(Notice)
}

// NoticeKind says what a Notice is about.
type NoticeKind string

// The kinds of Notice.
const (
	// NearCap is sent once, when little of the budget is left.
	NearCap NoticeKind = "near-cap"
	// SpendStop is a refusal for lack of budget, or an answer cut by a lowered
	// output cap. It is sent after settlement and before the client sees the end.
	SpendStop NoticeKind = "spend-stop"
	// Refused is a request with a token, path, model or content that is not granted.
	Refused NoticeKind = "refused"
	// ProviderError is the provider's error, or 502 if it was unreachable or broke off.
	ProviderError NoticeKind = "provider-error"
	// Answered is a call that the provider served, which makes its earlier errors history.
	Answered NoticeKind = "answered"
	// Activity is the start or the end of a call.
	Activity NoticeKind = "activity"
)

// Notice tells the attempt's owner what happened at the door.
type Notice struct {
	Kind    NoticeKind
	Message string
	Status  int // the HTTP status, where there is one
	// Trouble is set on a ProviderError that is not the fault of the request.
	Trouble *domain.Trouble
}

// Door is the http.Handler of one attempt.
type Door struct {
	config   Config
	redactor *redact.Redactor // knows the provider's key
	intake   *intake
	warned   sync.Once
	inFlight inflight.Requests
}

// New returns an open door.
func New(config Config) *Door {
	config.Troubles = cmp.Or(config.Troubles, &Troubles{})
	d := &Door{config: config, redactor: redact.New(), intake: newIntake()}
	d.redactor.Add(config.Provider.Key)
	return d
}

// Close refuses new calls, ends those in flight, and returns when each is
// settled. It may be called more than once.
func (d *Door) Close() { d.inFlight.Close() }

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, leave, ok := d.inFlight.Enter(w, r)
	if !ok {
		writeError(w, errEnded)
		return
	}
	defer leave()

	err := d.serve(ctx, w, r)
	if err == nil {
		return
	}
	if ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
	f, ok := errors.AsType[*failure](err)
	if !ok {
		f = internalFailure(err)
	}
	d.report(f)
	if f.midAnswer {
		// Only a broken connection tells the client that what it got is not all.
		panic(http.ErrAbortHandler)
	}
	writeError(w, f)
}

func (d *Door) serve(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	if r.Method == http.MethodGet && (r.URL.Path == "/" || r.URL.Path == "/v1/models" || strings.HasPrefix(r.URL.Path, "/backend-api/")) {
		return &failure{status: http.StatusNotFound, message: "there is nothing here"} // harnesses ask at their start, and do without
	}
	if !d.authorized(r) {
		return refuse(http.StatusUnauthorized, "the request does not carry this attempt's token")
	}
	api := d.dialectOf(r)
	if api == nil {
		return refuse(http.StatusNotFound, "%.10s %.100q is not a granted part of the model API", r.Method, r.URL.RequestURI())
	}
	d.notify(Activity, "a model call started")
	defer d.notify(Activity, "a model call ended")

	body, release, err := d.intake.read(ctx, w, r)
	if err != nil {
		return err
	}
	defer release()
	c, err := d.newCall(r, api, body)
	if err != nil {
		return err
	}
	if err := d.closed(); err != nil {
		return err
	}
	if r.URL.Path == countPath {
		return c.serveCount(ctx, w)
	}
	return c.serveMessage(ctx, w)
}

func (d *Door) authorized(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	token := []byte(d.config.Token)
	return len(token) > 0 && (subtle.ConstantTimeCompare([]byte(r.Header.Get("X-Api-Key")), token) == 1 ||
		subtle.ConstantTimeCompare([]byte(bearer), token) == 1)
}

func (d *Door) notify(kind NoticeKind, message string) {
	d.report(&failure{notice: kind, message: message})
}

// report tells the owner of a failure. A trouble is on record before the owner or the client hears of it.
func (d *Door) report(f *failure) {
	notice := Notice{Kind: f.notice, Status: f.status, Message: d.redactor.String(f.Error()), Trouble: f.trouble}
	if t := f.trouble; t != nil {
		t.Account, t.Status, t.Message = d.config.Provider.Account, cmp.Or(t.Status, f.status), cmp.Or(t.Message, notice.Message)
		d.config.Troubles.Record(*t)
	}
	if notice.Kind != "" && d.config.Notify != nil {
		d.config.Notify(notice)
	}
}
