// Command bench measures the built programs, and prints each figure beside its
// floor from the same run. docs/performance.md explains the rows.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	bin := flag.String("bin", "bin", "the `folder` with agentos and agentos-guest")
	only := flag.String("only", "", "run only the groups named in this `list`")
	keep := flag.Bool("keep", false, "leave the homes in place, and print where")
	client := flag.Bool("client", false, "act as the model client, as the gateway's group does in a sandbox")
	flag.Parse()
	if *client {
		fmt.Println(firstByte(os.Getenv("ANTHROPIC_BASE_URL"), os.Getenv("ANTHROPIC_API_KEY")))
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Printf("%-58s %10s  %-36s %s\n", "Work", "Measured", "Floor", "Target")
	for _, group := range []struct {
		name string
		run  func(*rig)
	}{
		{"server", server}, {"start", start}, {"throughput", throughput}, {"board", board}, {"webhooks", webhooks}, {"workspace", workspace},
		{"gateway", gateway}, {"budget", budget}, {"recovery", recovery}, {"live", live}, {"log", longLog}, {"memory", recall},
		{"scale", scale},
	} {
		if *only == "" || strings.Contains(*only, group.name) {
			func() {
				r := newRig(ctx, *bin)
				defer r.close(*keep)
				group.run(r)
			}()
		}
	}
}

func row(work string, measured any, floor, target string) {
	if d, ok := measured.(time.Duration); ok {
		measured = ms(d)
	}
	fmt.Printf("%-58s %10v  %-36s %s\n", work, measured, floor, target)
}

func ms(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

// median measures n times, after once to warm up.
func median(n int, measure func() time.Duration) time.Duration {
	measure()
	samples := make([]time.Duration, n)
	for i := range samples {
		samples[i] = measure()
	}
	slices.Sort(samples)
	return samples[n/2]
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// must panics, so that the rig is still cleaned up.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
