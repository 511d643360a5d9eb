// Package web holds the built web app, so that running AgentOS needs no Node.
package web

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var built embed.FS

// Bundle is what `make web` built. index.html answers every screen's address, and the files under assets/ have
// their content's hash in their names.
func Bundle() fs.FS {
	bundle, _ := fs.Sub(built, "dist") // fails only for an invalid name
	return bundle
}
