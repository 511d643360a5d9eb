package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"agentos/internal/ecosystem"
)

// Answer is what a GET from inside a sandbox came to.
type Answer struct {
	Status int
	Took   time.Duration
	Body   []byte
}

// Fetch gets an address as a program in the sandbox would: on its own loopback, or through the egress door.
func (s *Sandbox) Fetch(ctx context.Context, url string) (Answer, error) {
	var out bytes.Buffer
	if _, err := s.exec(ctx, own{script: script("fetch"), args: []string{url}, env: proxyVariables(), stdout: &limited{to: &out}}); err != nil {
		return Answer{}, err
	}
	var answer Answer
	var seconds float64
	head, body, _ := bytes.Cut(out.Bytes(), []byte("\n"))
	_, err := fmt.Sscan(string(head), &answer.Status, &seconds)
	answer.Took, answer.Body = time.Duration(seconds*float64(time.Second)), body
	return answer, err
}

// Screenshot writes a PNG of a page, as the machine's Chromium shows it.
func (s *Sandbox) Screenshot(ctx context.Context, url string, to io.Writer) error {
	_, err := s.exec(ctx, own{script: script("screenshot"), args: []string{url, ecosystem.Browsers}, env: proxyVariables(), stdout: &limited{to: to}})
	return err
}
