package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/notify"
	"agentos/internal/notify/notifytest"
	"agentos/internal/store"
)

// subscribed returns a phone that has turned notifications on, and its push service.
func (w *world) subscribed() (*notifytest.Service, *device) {
	w.env["SSL_CERT_FILE"] = filepath.Join(w.root, "trusted.pem") // read at the first push
	w.configure("pushHosts: [127.0.0.1]\n")
	phone := w.signedIn()
	service := notifytest.New(w.t, parse[api.Session](w, phone.do(http.MethodGet, "/api/v1/session", "").text).PushKey)
	w.must(os.WriteFile(w.env["SSL_CERT_FILE"], pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: service.Certificate().Raw}), 0o644))
	subscribe := func(to store.Subscription) int {
		body := fmt.Sprintf(`{"endpoint":%q,"expirationTime":null,"keys":{"p256dh":%q,"auth":%q}}`, to.Endpoint, to.Key, to.Auth)
		return phone.do(http.MethodPut, "/api/v1/push/subscription", body).StatusCode
	}
	plain, damaged := service.Subscription, service.Subscription
	plain.Endpoint, damaged.Key = strings.Replace(plain.Endpoint, "https", "http", 1), damaged.Key[4:]
	expect(w.t, "a subscription by plain HTTP", subscribe(plain), http.StatusUnprocessableEntity)
	expect(w.t, "one with a damaged key", subscribe(damaged), http.StatusUnprocessableEntity)
	expect(w.t, "the subscription", subscribe(service.Subscription), http.StatusOK)
	return service, phone
}

func (w *world) pushed(service *notifytest.Service) notify.Message {
	w.t.Helper()
	select {
	case message := <-service.Received:
		return message
	case <-w.ctx.Done():
		w.t.Fatal("no push came")
		return notify.Message{}
	}
}

func TestAWaitIsPushedOnceAndItsAnswerResumesAcrossRestarts(t *testing.T) {
	w := newWorld(t, broken)
	phone, _ := w.subscribed()
	expectText(t, w.agentos(0, "device", "test").stdout, "Pushed to 1 device")
	expect(t, "the test", w.pushed(phone).Body, "Notifications reach this device.")

	// It passes only by changing its own check, which is for the operator to judge.
	goal := w.run(4, "echo true >check.sh")
	asked := w.pushed(phone)
	expect(t, "the question", [3]string{asked.Title, asked.Body, asked.URL}, [3]string{"Needs you: Find the answer", goal.Question.Question.Question, "/inbox/" + goal.Question.ID})
	w.agentos(0, "stop")
	w.agentos(0, "inbox", "answer", goal.Question.ID, "accept")
	done := w.pushed(phone)
	expect(t, "the end", [2]string{done.Title, done.URL}, [2]string{"Done: Find the answer", "/goals/" + goal.ID})

	failed := w.run(3, "echo the disk is on fire; exit 1", "--max-attempts", "1")
	expectText(t, failed.Ending.Output, "the disk is on fire")
	expect(t, "a stop has a remedy", failed.Ending.Remedy != "", true)
	stopped := w.pushed(phone)
	expect(t, "the stop, with its cause", [2]string{stopped.Title, stopped.Body}, [2]string{"Stopped: Find the answer", failed.Ending.Cause})
	w.declare("agents: {tidy: {command: 'true'}}\n")
	card := w.taskCommand(4, "task", "create", "Tidy up", "--agent", "tidy", "--gate", "--follow")
	expect(t, "a card at its gate", w.pushed(phone).URL, "/inbox/"+card.Run.Question.ID)
	w.agentos(0, "task", "done", card.ID)
	expect(t, "and past it", w.pushed(phone).URL, "/tasks/"+card.ID)
	expect(t, "decisions in the inbox", len(w.questions("open")), 0)

	w.agentos(0, "settings", "unset", "pushHosts")
	expectText(t, w.agentos(1, "device", "test").stdout, "not a public address", "pushHosts")
	w.agentos(0, "settings", "set", "pushHosts", "[127.0.0.1]")
	phone.Status.Store(http.StatusGone)
	expectText(t, w.agentos(1, "device", "test").stdout, "Safari on iPhone was not reached", "has ended")
	expectText(t, w.agentos(1, "device", "test").stderr, "no device takes notifications")
	w.agentos(0, "stop")
	expect(t, "further pushes", len(phone.Received), 0)
}
