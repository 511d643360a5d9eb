// Package policy works out what an attempt may reach. The levels are organization,
// project, agent, goal and task, and each can only narrow those above it.
//
// It is pure: no clock, database, network or goroutine.
package policy
