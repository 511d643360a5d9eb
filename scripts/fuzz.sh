#!/bin/sh
# Runs each fuzz test whose name matches $1 for FUZZTIME, as go test takes only one at a time.
# Further arguments go to go test. A failing input is left in the package's testdata/fuzz.
cd "$(dirname "$0")/.." || exit
pattern=$1
shift
failed=
for found in $(grep -rEo '^func Fuzz\w+' --include='*_test.go' internal | sed 's/:func /:/' | grep -E "$pattern" | sort); do
	name=${found#*:} package=./$(dirname "${found%:*}")
	echo "$package $name"
	go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "${FUZZTIME:-10s}" -fuzzminimizetime 1s "$@" || failed="$failed $name"
done
[ -z "$failed" ] || { echo "Failed:$failed" >&2; exit 1; }
