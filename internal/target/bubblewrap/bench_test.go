//go:build linux

package bubblewrap_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"agentos/internal/link"
	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/target/targettest"
	"agentos/internal/toolchain"
)

// BenchmarkStart reports medians: from Start on a new volume to a finished
// command, and of the Close that follows.
func BenchmarkStart(b *testing.B) {
	limits := target.Limits{MemoryBytes: 4 << 30, Processes: 4096, DiskBytes: 10 << 30}
	tools, err := toolchain.Discover(map[string]string{"PATH": os.Getenv("PATH"), "HOME": os.Getenv("HOME")})
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct {
		name string
		spec target.Spec
	}{
		{"bare", target.Spec{}},
		{"limits", target.Spec{Limits: limits}},
		{"limits+overlay", target.Spec{Limits: limits, Layers: []string{"base"}}},
		{"limits+overlay+toolchain", target.Spec{Limits: limits, Layers: []string{"base"}, Toolchain: tools}},
	} {
		b.Run(c.name, func(b *testing.B) {
			sandboxes := bwraptest.New(b)
			targettest.Layer(b, sandboxes, "base", "echo base >file")
			var starts, closes []time.Duration
			for b.Loop() {
				c.spec.Volume = fmt.Sprint("v", len(starts))
				began := time.Now()
				box := targettest.Start(b, sandboxes, c.spec)
				if code, err := box.Run(b.Context(), link.Command{Args: []string{"/bin/true"}}); code != 0 || err != nil {
					b.Fatal(code, err)
				}
				finished := time.Now()
				_ = box.Close()
				starts, closes = append(starts, finished.Sub(began)), append(closes, time.Since(finished))
			}
			b.ReportMetric(medianMilliseconds(starts), "ms/start")
			b.ReportMetric(medianMilliseconds(closes), "ms/close")
		})
	}
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return len(p), nil }

// BenchmarkLink streams 2 GiB, the largest bundle, to and from a command.
func BenchmarkLink(b *testing.B) {
	const size = 2 << 30
	box := targettest.Start(b, bwraptest.New(b), target.Spec{Volume: "v"})
	for name, script := range map[string]string{
		"in":  fmt.Sprintf(`test "$(wc -c)" = %d`, int64(size)),
		"out": fmt.Sprintf("dd if=/dev/zero bs=64K count=%d", size>>16),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				command := targettest.Shell(script)
				if name == "in" {
					command.Stdin = io.LimitReader(zeros{}, size)
				}
				if code, err := box.Run(b.Context(), command); code != 0 || err != nil {
					b.Fatal(code, err)
				}
			}
		})
	}
}
