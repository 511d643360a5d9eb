// Package domain holds the entities that every other package speaks in:
//
//	Goal ─ Run ─ Plan ─ Task ─ Attempt ─ Artifact, Evidence ─ Evaluation ─ Decision
//
// It is pure: no clock, database, network or goroutine. The JSON form of these
// types is both what the store keeps and what the API returns.
package domain
