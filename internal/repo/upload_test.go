package repo_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/repo/repotest"
	"agentos/internal/store/storetest"
)

func TestAnUploadHasOnlyWhatTheServerLacksAndReachesOtherNodes(t *testing.T) {
	ctx, config := t.Context(), storetest.SQLite(t)
	db := storetest.Open(t, config)
	node := func() *repo.Mirrors {
		mirrors := repo.NewMirrors(t.TempDir())
		mirrors.Share(db, config.Blobs)
		return mirrors
	}
	var large strings.Builder
	for range 2000 {
		large.WriteString(rand.Text())
	}
	laptop := repotest.New(t, repotest.Files{"large": large.String()})
	source, first, second := repo.UploadSource("laptop", laptop.Dir), laptop.Head(), laptop.Commit(repotest.Files{"small": "2"})
	bundle := func(commit, have string) []byte {
		var content bytes.Buffer
		if err := (repo.Checkout{Path: laptop.Dir}).Bundle(ctx, commit, have, &content); err != nil {
			t.Fatal(err)
		}
		return content.Bytes()
	}
	whole, rest := bundle(first, ""), bundle(second, first)
	if len(rest) > len(whole)/10 {
		t.Errorf("the second upload has %d bytes, and the first %d", len(rest), len(whole))
	}
	for what, upload := range map[string][]byte{
		"nothing": nil, "a cut one": whole[:len(whole)/2], "one on a commit that is not there": rest,
		"one that leaves objects out": bytes.Replace(rest, []byte(`,"have":"`+first+`"`), nil, 1),
		"an option for a commit":      bytes.Replace(whole, []byte(first), []byte("--all"), 1),
	} {
		if _, err := node().Receive(ctx, source, bytes.NewReader(upload)); !errors.As(err, new(*domain.Problem)) {
			t.Errorf("%s: %v", what, err)
		}
	}
	if _, err := node().Receive(ctx, laptop.Dir, bytes.NewReader(whole)); err == nil {
		t.Error("an upload went into the mirror of a path on the server")
	}
	if _, err := node().Import(ctx, repo.Origin{Source: source, Ref: first}); err == nil {
		t.Fatal("a refused upload left its commit")
	}

	for _, upload := range [][]byte{whole, rest} {
		if _, err := node().Receive(ctx, source, bytes.NewReader(upload)); err != nil {
			t.Fatal(err)
		}
	}
	third := node()
	checkout, err := third.Import(ctx, repo.Origin{Source: source, Ref: second})
	if err == nil {
		err = node().Get(checkout.Repo.ID).Pack(ctx, second, "", io.Discard)
	}
	if err != nil {
		t.Fatal(err)
	}
	remote := repotest.New(t, nil, "--bare")
	if err := node().Get(checkout.Repo.ID).Send(ctx, repo.Origin{Source: remote.Dir}, second, "work"); err != nil || remote.Git("rev-parse", "work") != second {
		t.Errorf("a node that had not seen the commit could not push it: %v", err)
	}
	// The first stays for as long as the second builds on it.
	for _, step := range []struct {
		expired string
		left    int
	}{{first, 2}, {second, 1}} {
		_, err := third.Get(checkout.Repo.ID).Expire(ctx, []string{step.expired}, time.Now().Add(time.Hour), false)
		if held, _ := node().Held(ctx, source); err != nil || len(held) != step.left {
			t.Errorf("%d commits are left, want %d (%v)", len(held), step.left, err)
		}
	}
}
