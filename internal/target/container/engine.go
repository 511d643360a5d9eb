// Package container is what the Docker and Kubernetes targets have in common. An
// engine keeps volumes and runs the guest on them. The guest does the rest from
// inside: it isolates, fills, packs, watches and empties its container. Layers are
// archives on this machine, so an engine needs no shared storage and no bind mount.
package container

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"time"

	"agentos/internal/target"
)

// Engine runs containers. Calls for one volume never overlap.
type Engine interface {
	Describe(ctx context.Context) (target.Info, error)
	// Resolve makes an image ready for use, and returns something that changes with its content.
	Resolve(ctx context.Context, image string, progress func(string)) (string, error)
	// Volumes returns the volume of a name if there is one, or with no name all of them.
	Volumes(ctx context.Context, name string) ([]Volume, error)
	// Run makes the volume if it is missing, and returns a guest that has passed link.AwaitKeeper.
	Run(ctx context.Context, launch Launch) (Guest, error)
	// Delete removes a volume and what is left of its containers. A missing one is no error.
	Delete(ctx context.Context, name string) error
}

// Guest is a connection to the keeper of a container.
type Guest interface {
	io.ReadWriteCloser
	// End is called once the connection is closed. lost says that the keeper did not
	// confirm its stop, and the result whether it was killed for want of memory.
	End(ctx context.Context, lost bool) (outOfMemory bool, err error)
}

// Volume is what an engine stores beside a volume, and never changes.
type Volume struct {
	Name     string    `json:"name"`
	Layers   []string  `json:"layers,omitempty"`
	Image    string    `json:"image"`
	CABundle string    `json:"caBundle,omitempty"`
	Created  time.Time `json:"created"`
	// Nonce is random, and no payload learns it.
	Nonce string `json:"nonce"`
}

// Encode returns the text of a label or annotation.
func (v Volume) Encode() string {
	text, _ := json.Marshal(v) // plain data
	return string(text)
}

// Decode reverses Encode.
func Decode(text string) (v Volume, ok bool) {
	return v, json.Unmarshal([]byte(text), &v) == nil && target.CheckNames(append(v.Layers, v.Name)...) == nil
}

// Launch describes one container.
type Launch struct {
	Volume Volume
	Image  string
	Kit    Kit
	// Limits are the engine's to hold, and lie a little above those that the guest watches.
	Limits target.Limits
	// ScratchBytes sizes each of the folders in memory.
	ScratchBytes int64
}

// Command returns the guest's command line. Port 0 has it serve its stdio.
func Command(port int) []string {
	return append(target.GuestCommand(target.Limits{}), "-keep", "-port", strconv.Itoa(port))
}
