# Writes a tar of all that the remote sandbox needs to stdout. $1 is the folder of the scripts;
# then come each repository's folder and base. History before a base is left out.
set -e
kit=$1
shift
n=0
while [ $# -gt 0 ]; do
	cd "$1"
	{ echo "$2"; cat .git/shallow 2>/dev/null || true; } >"$kit/$n.shallow"
	git --shallow-file "$kit/$n.shallow" bundle create --quiet "$kit/$n.bundle" HEAD
	git rev-parse --show-object-format >"$kit/$n.format"
	n=$((n + 1))
	shift 2
done
cd "$kit/.."
mkdir -p skills attached
exec tar -cf - "${kit##*/}" skills attached
