package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"
	"rsc.io/qr"

	"agentos/internal/domain"
	"agentos/internal/store"
)

const (
	signInPath      = "/sign-in"
	invitationLasts = 10 * time.Minute
	// A pairing code has 40 bits. At one guess in six seconds, a stranger gets about a hundred in its life.
	pairingLength = 8
	guessEvery    = 6 * time.Second
	guessesAtOnce = 10
	// cookieLasts is the most that browsers allow. The server ends an unused device sooner.
	cookieLasts = 400 * 24 * time.Hour
)

// InvitationRequest asks for a way to sign a device in.
type InvitationRequest struct {
	Next string `json:"next,omitempty" pattern:"^(/[\\w-][\\w/-]*)?$" doc:"The screen to open, such as /inbox."`
	Here bool   `json:"here,omitempty" doc:"Link to the server's own address, and not to its public URL."`
}

// Invitation signs devices in: one by its link, and one by its code.
type Invitation struct {
	Link      string    `json:"link"`
	Code      string    `json:"code" doc:"To type into an installed app, which a link does not open."`
	QR        string    `json:"qr" doc:"The link, as the data URL of an image."`
	Local     bool      `json:"local" doc:"The link works only on the server's machine, as it has no public URL."`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Admission is the body of a sign-in.
type Admission struct {
	Code string `json:"code" maxLength:"100" doc:"A link's code, or a pairing code."`
	Name string `json:"name,omitempty" pattern:"^[\\w .@-]{0,64}$" doc:"Default: the browser's and the system's."`
}

// Session is what the app needs to know as it starts.
type Session struct {
	Device    *store.Device `json:"device,omitempty" doc:"Absent for a token."`
	Version   string        `json:"version"`
	PublicURL string        `json:"publicUrl"`
	PushKey   string        `json:"pushKey" doc:"The applicationServerKey to subscribe with."`
}

// Browser is the input of a route that sets the cookie.
type Browser struct {
	host, userAgent string
	secure          bool
}

// Resolve implements huma.Resolver. Behind a proxy, only the page's origin shows that it came by HTTPS.
func (b *Browser) Resolve(request huma.Context) []error {
	b.host, b.userAgent = request.Host(), request.Header("User-Agent")
	b.secure = request.TLS() != nil || strings.HasPrefix(request.Header("Origin"), "https://")
	return nil
}

func (b *Browser) cookie(secret string, lasts time.Duration) http.Cookie {
	return http.Cookie{
		Name: cookieName(b.host), Value: secret, Path: Prefix, MaxAge: int(lasts.Seconds()), HttpOnly: true, Secure: b.secure, SameSite: http.SameSiteStrictMode,
	}
}

type withCookie[T any] struct {
	Cookie http.Cookie `header:"Set-Cookie"`
	Body   T
}

type signInInput struct {
	Browser
	Body Admission
}

func (s *Server) signInRoutes() {
	route(s, creation("/invitations", "invite", "Make a link and a pairing code that each sign one device in"), func(ctx context.Context, in *struct{ Body *InvitationRequest }) (Invitation, error) {
		return s.invite(ctx, *cmp.Or(in.Body, &InvitationRequest{}))
	})

	signIn := operation(http.MethodPost, signInPath, "signIn", "Trade a code for the login cookie")
	signIn.Security = []map[string][]string{{}}
	guesses := rate.NewLimiter(rate.Every(guessEvery), guessesAtOnce)
	huma.Register(s.api, signIn, func(ctx context.Context, in *signInInput) (*withCookie[store.Device], error) {
		code, secret := plainCode(in.Body.Code), store.NewSecret()
		// Links cannot be guessed, so a flood of guesses does not lock them out.
		if len(code) == pairingLength && !guesses.AllowN(s.Now(), 1) {
			return nil, s.public(domain.Problemf(domain.CodeTooMany, "too many pairing codes were tried").Then("Wait a minute, or sign in by a link."))
		}
		device, ok, err := s.Store.Admit(ctx, code, cmp.Or(in.Body.Name, browserName(in.userAgent)), secret, s.Now())
		if err == nil && !ok {
			err = domain.Problemf(domain.CodeUnauthorized, "the code is wrong, used or expired").Then("Get a new one on the server's machine with: agentos open")
		}
		if err != nil {
			return nil, s.public(err)
		}
		device.Current = true
		return &withCookie[store.Device]{in.cookie(secret, cookieLasts), device}, nil
	})
	huma.Register(s.api, operation(http.MethodPost, "/sign-out", "signOut", "Sign this device out"), func(ctx context.Context, in *Browser) (*withCookie[Done], error) {
		if device := callerOf(ctx).device; device != nil {
			if err := s.Store.RevokeDevice(store.WithoutRequest(ctx), device.ID, s.Now()); err != nil {
				return nil, s.public(err)
			}
		}
		return &withCookie[Done]{in.cookie("", -time.Second), Done{true}}, nil
	})
	route(s, operation(http.MethodGet, "/session", "getSession", "Show who is signed in, and to what"), func(ctx context.Context, _ *struct{}) (Session, error) {
		key, err := s.Notifier.PublicKey(ctx)
		if err != nil {
			slog.Error("cannot read the key for pushes", "error", err) // the rest of the app works without
		}
		return Session{Device: callerOf(ctx).device, Version: s.Version, PublicURL: s.PublicURL(), PushKey: key}, nil
	})
	route(s, operation(http.MethodGet, "/devices", "listDevices", "List the devices that are signed in"), func(ctx context.Context, _ *struct{}) (store.Page[store.Device], error) {
		devices, err := s.Store.Devices(ctx, s.Now())
		for i, device := range devices {
			devices[i].Current = callerOf(ctx).device != nil && callerOf(ctx).device.ID == device.ID
		}
		return all(devices, err)
	})
	route(s, operation(http.MethodDelete, "/devices/{id}", "revokeDevice", "Sign a device out"), func(ctx context.Context, in *ByID) (Done, error) {
		_, err := s.once(ctx, func() (string, error) { return in.ID, s.Store.RevokeDevice(ctx, in.ID, s.Now()) })
		return Done{true}, err
	})
}

func (s *Server) invite(ctx context.Context, request InvitationRequest) (Invitation, error) {
	secret, pairing := rand.Text(), rand.Text()[:pairingLength]
	base := cmp.Or(s.PublicURL(), s.OwnURL)
	if request.Here {
		base = s.OwnURL
	}
	// In the fragment, the code reaches no proxy's log, and a program that fetches the link for a preview cannot use it up.
	link := base + "/signin#code=" + secret
	if request.Next != "" {
		link += "&next=" + request.Next
	}
	picture, err := qr.Encode(link, qr.M)
	if err != nil {
		return Invitation{}, domain.Problemf(domain.CodeInvalid, "the link is too long for a QR code").Then("Name a shorter screen.")
	}
	invitation := Invitation{
		Link: link, Code: pairing[:pairingLength/2] + "-" + pairing[pairingLength/2:], Local: Loopback(base), ExpiresAt: s.Now().Add(invitationLasts),
		QR: "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture.PNG()),
	}
	return invitation, s.Store.Invite(ctx, s.Now(), invitation.ExpiresAt, secret, pairing)
}

// Loopback reports whether a URL leads to the machine that it is used on.
func Loopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// plainCode forgives how a code is typed. Codes have no 0, 1 or 8, so those stand for the letters that they resemble.
func plainCode(typed string) string {
	return strings.NewReplacer("-", "", " ", "", "0", "O", "1", "I", "8", "B").Replace(strings.ToUpper(strings.TrimSpace(typed)))
}
