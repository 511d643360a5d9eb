package proof

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"agentos/internal/domain"
)

// Proof is a file that has verified.
type Proof struct {
	Record
	Signer PublicKey
	starts map[string]int64 // of the members' content in the file, by name
}

// Verify reads a file to its end, and fails with CodeUnverified unless every byte of it is as
// one of the trusted keys signed it. It writes nothing, and holds only the statement in memory.
// That a proof verifies says nothing of how its goal ended: see Report.
func Verify(ctx context.Context, file io.Reader, trusted []PublicKey) (*Proof, error) {
	a := &archive{from: bufio.NewReader(file)}
	sealed, err := a.envelope()
	if err != nil {
		return nil, err
	}
	statement, signer, err := unseal(ctx, sealed, trusted)
	if err != nil {
		return nil, err
	}
	p := &Proof{Record: statement.Predicate, Signer: signer, starts: map[string]int64{}}
	if !reflect.DeepEqual(statement.Subject, statementOf(p.Record).Subject) {
		return nil, unverified("its subjects are not the goal's commits, artifacts and events")
	}
	if err := p.consistent(); err != nil {
		return nil, unverified("%v", err)
	}
	for _, m := range p.members() {
		var inspect func(io.Reader) error
		if m.name == eventsName {
			inspect = p.checkChain
		}
		if p.starts[m.name], err = a.member(m, inspect); err != nil {
			return nil, err
		}
	}
	if err := a.end(); err != nil {
		return nil, err
	}
	return p, nil
}

// atRest reports a status in which no attempt is live, and nothing changes unless the operator resumes.
func atRest(s domain.Status) bool { return s.Final() || s == domain.Stopped || s == domain.Paused }

// consistent refuses a record that claims more than its own evidence supports.
func (r Record) consistent() error {
	goal, artifacts := r.Goal, follow(r).artifacts
	if !atRest(goal.Status) || len(goal.Criteria) == 0 {
		return errors.New("it is not about a goal that has come to rest")
	}
	for name, attachment := range goal.Attached {
		if a, held := r.artifact(attachment.ArtifactID); !held || a.ContentHash != attachment.Hash {
			return fmt.Errorf("the attachment %s is missing", name)
		}
	}
	about := map[string]string{}
	for _, e := range r.Evidence {
		if slices.ContainsFunc(e.ArtifactIDs, func(id string) bool { return !artifacts[id] }) {
			return fmt.Errorf("an artifact of the evidence %s is missing", e.ID)
		}
		about[e.ID] = e.Digest
	}
	if goal.Status != domain.Completed {
		return nil
	}
	result := (&domain.Run{Commits: r.Commits, Attachments: goal.Attached}).Digest()
	for _, c := range goal.Criteria {
		supported := slices.ContainsFunc(c.EvidenceIDs, func(id string) bool { return about[id] == result })
		switch {
		case !c.Met():
			return fmt.Errorf("the goal is said to be completed, but the criterion %s is %s", c.ID, c.Status)
		case c.Status == domain.Passed && !supported:
			return fmt.Errorf("the criterion %s is said to have passed, but has no evidence about the result", c.ID)
		}
	}
	return nil
}
