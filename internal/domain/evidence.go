package domain

import "time"

// ArtifactKind says what an artifact is.
type ArtifactKind string

// The kinds of artifact.
const (
	ArtifactFile       ArtifactKind = "file"
	ArtifactCommit     ArtifactKind = "commit"
	ArtifactPatch      ArtifactKind = "patch"
	ArtifactReport     ArtifactKind = "report"
	ArtifactLog        ArtifactKind = "log"
	ArtifactCheckpoint ArtifactKind = "checkpoint"
)

// Artifact is an output of an attempt.
type Artifact struct {
	ID          string       `json:"id"`
	RunID       string       `json:"runId"`
	Kind        ArtifactKind `json:"kind"`
	Name        string       `json:"name"`
	URI         string       `json:"uri"` // blob:HASH, or git:MIRROR/COMMIT
	ContentHash string       `json:"contentHash"`
	MimeType    string       `json:"mimeType,omitempty"`
	Size        int64        `json:"size"`
	AttemptID   string       `json:"producerAttemptId"`
	Provenance  Provenance   `json:"provenance"`
	Retention   string       `json:"retentionPolicy"`
}

// RetainWithRun is the retention of an artifact that lives as long as its run.
const RetainWithRun = "run"

// Provenance is what it takes to audit or repeat an observation.
type Provenance struct {
	Method    string    `json:"method"` // a shell line, or who judged
	Commit    string    `json:"commit,omitempty"`
	Target    string    `json:"target,omitempty"`
	Toolchain string    `json:"toolchain,omitempty"` // its digest
	Layers    []string  `json:"layers,omitempty"`
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt"`
}

// EvidenceKind says what sort of claim a piece of evidence makes.
type EvidenceKind string

// The kinds of evidence.
const (
	EvidenceTestResult EvidenceKind = "test-result"
	EvidenceInspection EvidenceKind = "inspection"
	EvidenceMetric     EvidenceKind = "metric"
	EvidencePolicy     EvidenceKind = "policy-result"
	EvidenceReview     EvidenceKind = "attestation" // a model's judgement
	EvidenceApproval   EvidenceKind = "approval"
)

// Reproducibility says whether an observation can be made again.
type Reproducibility string

// The degrees of reproducibility.
const (
	Reproducible Reproducibility = "reproducible"
	Snapshot     Reproducibility = "snapshot" // of something outside, which may have changed since
	Subjective   Reproducibility = "subjective"
)

// Validity says whether evidence still speaks for the run's result.
type Validity string

// Evidence is Valid while its digest is that of the base or of the latest result.
const (
	Valid Validity = "valid"
	Stale Validity = "stale"
)

// Evidence is a claim that the control plane observed itself.
type Evidence struct {
	ID          string       `json:"id"`
	RunID       string       `json:"runId"`
	CriterionID string       `json:"criterionId,omitempty"`
	Claim       string       `json:"claim"`
	Kind        EvidenceKind `json:"kind"`
	// Digest names the result that the claim is about. See Run.Digest.
	Digest          string          `json:"digest"`
	ArtifactIDs     []string        `json:"artifactIds,omitempty"`
	ObservedAt      time.Time       `json:"observedAt"`
	Producer        string          `json:"producer"`
	Provenance      Provenance      `json:"provenance"`
	Reproducibility Reproducibility `json:"reproducibility"`
	Validity        Validity        `json:"validity"`
}

// ValidityIn derives e's validity from the run, so that it can never be out of date.
func (e Evidence) ValidityIn(run Run) Validity {
	if e.Digest == run.Digest() || e.Digest == run.Workspace.BaseDigest() {
		return Valid
	}
	return Stale
}

// Evaluation judges the base, or one result, against the criteria.
type Evaluation struct {
	ID        string `json:"id"`
	RunID     string `json:"runId"`
	AttemptID string `json:"attemptId"`
	// Subject is the attempt whose result was judged. It is empty for the base.
	Subject string `json:"subject,omitempty"`
	Digest  string `json:"digest"`
	// Status is Inconclusive exactly when nothing failed and there are Doubts.
	Status  Verdict           `json:"status"`
	Results []CriterionResult `json:"results"`
	Doubts  []Doubt           `json:"doubts,omitempty"`
	// Failure is the failing output, for the next attempt and for the operator.
	Failure string `json:"failure,omitempty"`
	// Signature is equal for evaluations that failed, or left doubts, in the same way.
	Signature string   `json:"signature,omitempty"`
	Waived    []string `json:"waived,omitempty"` // the criteria that were left out
	Risk      Risk     `json:"risk,omitzero"`    // that the diff itself carries
	Lines     int      `json:"lines,omitempty"`  // that the diff adds or removes
	// Reviewers have approved the result. Unsure holds what one could not tell, for a second to settle.
	Reviewers []string `json:"reviewers,omitempty"`
	Unsure    string   `json:"unsure,omitempty"`
	// Report is the artifact that holds what each check did, test by test.
	Report string `json:"report,omitempty"`
	Assessment
	CreatedAt time.Time `json:"createdAt"`
}

// CriterionResult is an evaluation's finding on one criterion.
type CriterionResult struct {
	CriterionID string   `json:"criterionId"`
	Status      Verdict  `json:"status"`
	Summary     string   `json:"summary"`
	JudgedBy    string   `json:"judgedBy,omitempty"`
	EvidenceIDs []string `json:"evidenceIds,omitempty"`
}

// DoubtKind says why passing checks are not proof enough.
type DoubtKind string

// The doubts that only the operator can settle.
const (
	DoubtTestsChanged DoubtKind = "tests-changed" // it passes only with its own changes to the tests
	DoubtFlaky        DoubtKind = "flaky"
	DoubtWeak         DoubtKind = "weak" // the base passes too, and no new test fails on it
	DoubtUnchanged    DoubtKind = "unchanged"
	DoubtApproval     DoubtKind = "approval"     // a criterion asks for the operator's judgement
	DoubtReview       DoubtKind = "review"       // a review was needed, and settled nothing
	DoubtDisagreement DoubtKind = "disagreement" // between reviews, or a review and the builder
	DoubtRisk         DoubtKind = "risk"         // the goal's risk class asks for the operator's approval
	DoubtPlan         DoubtKind = "plan"
	DoubtProgress     DoubtKind = "progress"
	DoubtAgent        DoubtKind = "agent" // an agent's own account
	DoubtFile         DoubtKind = "file"  // an attachment to read, which is the ArtifactID
	DoubtCI           DoubtKind = "ci"    // a change to the CI configuration
	DoubtCall         DoubtKind = "call"  // a call to an outside tool
)

// Doubt is one reason to ask the operator.
type Doubt struct {
	Kind    DoubtKind `json:"kind"`
	Summary string    `json:"summary"`
	Detail  string    `json:"detail,omitempty"` // a diff or a list, cut to a readable size
	// ArtifactID holds the whole of Detail.
	ArtifactID string `json:"artifactId,omitempty"`
}
