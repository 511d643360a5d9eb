package domain

// EventCheckpoint says that a checkpoint was taken or used. Its Data is a Checkpoint.
const EventCheckpoint EventType = "attempt.checkpoint"

// Checkpoint is an agent's work at one moment, from which another sandbox can go on.
type Checkpoint struct {
	Commits   Commits  `json:"commits,omitempty"`   // of every repository; they are in the mirrors
	Questions []string `json:"questions,omitempty"` // the ids of the task's open ones
	ProfileID string   `json:"profileId"`
	// ManifestDigest names the grants that it was made under.
	ManifestDigest string `json:"manifestDigest"`
	// Sealed holds the fields above and the transcript, encrypted. It is nil for an agent with no transcript.
	Sealed *Artifact `json:"sealed,omitempty"`
}
