#!/bin/sh
# Lays out an installation: install.sh BIN AGENTOS PREFIX.
# BIN holds the programs. AGENTOS is one that runs on this machine, to write the completions.
set -eu
bin=$1 agentos=$2 prefix=$3
umask 022

mkdir -p "$prefix/bin"
install -m 755 "$bin/agentos" "$bin/agentos-guest" "$prefix/bin/"

completion() {
	mkdir -p "$prefix/share/$2"
	"$agentos" completion "$1" >"$prefix/share/$2/$3"
}
completion bash bash-completion/completions agentos
completion zsh zsh/site-functions _agentos
completion fish fish/vendor_completions.d agentos.fish

# Error messages name pages by their paths, so the manual keeps the layout of the source.
manual=$prefix/share/doc/agentos
rm -rf "$manual"
find LICENSE README.md CHANGELOG.md docs examples deploy/kubernetes -type f ! -name '*.go' | while read -r file; do
	mkdir -p "$manual/$(dirname "$file")"
	install -m 644 "$file" "$manual/$file"
done
