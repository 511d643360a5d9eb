package api

import (
	"context"
	"net/http"

	"agentos/internal/domain"
	"agentos/internal/notify"
	"agentos/internal/store"
)

// PushSubscription is what a browser's PushSubscription.toJSON() gives.
type PushSubscription struct {
	Endpoint       string   `json:"endpoint" maxLength:"4096"`
	ExpirationTime *float64 `json:"expirationTime,omitempty" nullable:"true" doc:"Ignored: a push service says when a subscription has ended."`
	Keys           PushKeys `json:"keys"`
}

// PushKeys are in base64url.
type PushKeys struct {
	P256dh string `json:"p256dh"`
	Auth   string `json:"auth"`
}

var errNoDevice = domain.Problemf(domain.CodeInvalid, "notifications go to a browser that is signed in, and the request has a token").Then("Turn them on in the app.")

func (s *Server) pushRoutes() {
	route(s, operation(http.MethodPut, "/push/subscription", "subscribe", "Have notifications pushed to this device"), func(ctx context.Context, in *struct{ Body PushSubscription }) (Done, error) {
		device := callerOf(ctx).device
		if device == nil {
			return Done{}, errNoDevice
		}
		return Done{true}, s.Notifier.Subscribe(ctx, device.ID, store.Subscription{Endpoint: in.Body.Endpoint, Key: in.Body.Keys.P256dh, Auth: in.Body.Keys.Auth})
	})
	route(s, operation(http.MethodDelete, "/push/subscription", "unsubscribe", "End this device's notifications"), func(ctx context.Context, _ *struct{}) (Done, error) {
		device := callerOf(ctx).device
		if device == nil {
			return Done{}, errNoDevice
		}
		return Done{true}, s.Store.Subscribe(ctx, "", device.Subscription)
	})
	route(s, operation(http.MethodPost, "/push/test", "testPush", "Push a test to every device that takes notifications"), func(ctx context.Context, _ *struct{}) (notify.Trial, error) {
		return s.Notifier.Try(ctx)
	})
}
