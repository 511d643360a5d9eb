package outside

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"

	"agentos/internal/domain"
	"agentos/internal/secret"
)

// Relay carries a sign-in's answer from the node that got it to the one where the sign-in waits.
type Relay struct {
	Folder secret.Folder
	// Changed returns a channel that is closed when any node next writes to the folder.
	Changed func() <-chan struct{}
}

// The files of one sign-in, in the order of their writing.
const (
	fileWaits  = "waits"
	fileAnswer = "answer"
	fileResult = "result"
)

func (r *Relay) of(key, state string) secret.Folder { return r.Folder.In(domain.Hash(key, state)) }

func (r *Relay) await(ctx context.Context, in secret.Folder, name string) ([]byte, error) {
	for {
		changed := r.Changed()
		if content, err := in.Read(name); !errors.Is(err, fs.ErrNotExist) {
			return content, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-changed:
		}
	}
}

// offer passes finish an answer that comes to another node before life ends.
func (r *Relay) offer(life context.Context, key, state string, finish func(url.Values) error) error {
	in := r.of(key, state)
	if err := in.Write(fileWaits, nil, true); err != nil {
		return err
	}
	go func() {
		// Whoever waits on a file that could not be written gives up by itself.
		defer func() { _, _ = in.Remove(fileWaits), in.Remove(fileAnswer) }()
		if answer, err := r.await(life, in, fileAnswer); err == nil {
			query, _ := url.ParseQuery(string(answer))
			problem, _ := errors.AsType[*domain.Problem](finish(query))
			result, _ := json.Marshal(problem)
			_ = in.Write(fileResult, result, true)
		}
	}()
	return nil
}

// pass reports false if no node waits for the answer.
func (r *Relay) pass(ctx context.Context, key string, answer url.Values) (passed bool, _ error) {
	in := r.of(key, answer.Get("state"))
	if _, err := in.Read(fileWaits); err != nil || in.Write(fileAnswer, []byte(answer.Encode()), false) != nil {
		return false, nil // it has ended, or has its answer
	}
	ctx, cancel := context.WithTimeout(ctx, 2*oauthTimeout)
	defer cancel()
	result, err := r.await(ctx, in, fileResult)
	_, _, _ = in.Remove(fileWaits), in.Remove(fileAnswer), in.Remove(fileResult) // at worst they stay, encrypted
	var problem *domain.Problem
	if err != nil || json.Unmarshal(result, &problem) != nil {
		return false, nil // its node is gone
	}
	if problem != nil {
		return true, problem
	}
	return true, nil
}
