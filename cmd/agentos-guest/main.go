//go:build linux

// Command agentos-guest is the first process of every sandbox. Build it with
// CGO_ENABLED=0, so that it runs in any image.
package main

import (
	"fmt"
	"os"

	"agentos/internal/guest"
)

func main() {
	if err := guest.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "agentos-guest:", err)
		os.Exit(1)
	}
}
