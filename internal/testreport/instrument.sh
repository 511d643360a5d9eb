# Runs the check in $2. $1 is the folder for reports.

# The closing summary lists tests at any verbosity, and once for each pytest in the check.
export PYTEST_ADDOPTS="${PYTEST_ADDOPTS:+$PYTEST_ADDOPTS }-rfEpxX"
export GOTESTSUM_JUNITFILE="$1/gotestsum.xml"

# Only go test knows these flags; a plain -v would make go build talk as well. They go into
# Go's settings file, since Makefiles put the variable GOFLAGS on go build's command line.
AGENTOS_GO=$(command -v go) && (
	flags='-count=1 -test.v'
	settings=$(cat "${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}" 2>/dev/null)
	earlier=$(printf '%s\n' "$settings" | sed -n 's/^GOFLAGS=//p' | tail -n 1)
	printf '%s\nGOFLAGS=%s\n' "$settings" "${earlier:+$earlier }$flags" >"$1/go.env"

	# Where the project or the operator does set that variable, it hides the file's value.
	mkdir -p "$1/bin"
	cat >"$1/bin/go" <<-EOF
		#!/bin/sh
		case "\$1 \$3" in test\\ * | -C\\ test) [ -z "\$GOFLAGS" ] || export GOFLAGS="\$GOFLAGS $flags" ;; esac
		exec "$AGENTOS_GO" "\$@"
	EOF
	chmod +x "$1/bin/go"
) && export GOENV="$1/go.env" PATH="$1/bin:$PATH"
unset AGENTOS_GO

[ -x /bin/bash ] && exec /bin/bash -c "$2"
exec /bin/sh -c "$2"
