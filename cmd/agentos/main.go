// Command agentos is the server and its command line.
package main

import (
	"os"

	"agentos/internal/app"
	"agentos/internal/cli"
)

func main() {
	os.Exit(cli.Main(cli.Programs{Serve: app.Serve, Work: app.Work, Move: app.Move, Restore: app.Restore}))
}
