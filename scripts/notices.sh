#!/bin/sh
# Prints the licences of all that is linked into the programs for GOOS and GOARCH. It fails if a module has none.
set -eu

licences() { find "$1" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) ! -name '*.go' | LC_ALL=C sort; }
heading() { printf '\n========== %s ==========\n\n' "$1"; }
show() { while read -r file; do cat "$file" && echo; done; }

# Each line is a module, its folder, and the folder of one of its packages.
format='{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}'
packages=$(go list -deps -f "$format" ./cmd/agentos && GOOS=linux go list -deps -f "$format" ./cmd/agentos-guest)

echo 'AgentOS includes this software, unchanged. `go mod download MODULE@VERSION` fetches the source of a Go module.'
heading "The Go standard library, $(go env GOVERSION)"
# Some systems' packages of Go keep it one folder up, or among their own documents.
root=$(go env GOROOT)
cat "$root/LICENSE" 2>/dev/null || cat "$root/../LICENSE" 2>/dev/null || cat "$(go list -m -f '{{.Dir}}' golang.org/x/sys)/LICENSE"

echo "$packages" | cut -d'|' -f1,2 | LC_ALL=C sort -u | while IFS='|' read -r module top; do
	# A package may have terms of its own, in its folder or in one above it.
	found=$(echo "$packages" | grep -F "$module|$top|" | while IFS='|' read -r _ _ dir; do
		while [ "$dir" != "$top" ]; do echo "$dir" && dir=${dir%/*}; done
		echo "$top"
	done | LC_ALL=C sort -u | while read -r dir; do licences "$dir"; done)
	[ -n "$found" ] || { echo "$module has no licence file" >&2 && exit 1; }
	heading "$module"
	echo "$found" | show
done

heading 'The web app'
cat web/dist/licenses.txt web/dist/licenses-of-styles.txt
