# Runs in the remote sandbox, and writes each writable repository's changes, committed or not, as a patch among the outputs.
set -e
kit=$(cd "$(dirname "$0")" && pwd)
outputs=/mnt/session/outputs
mkdir -p "$outputs"
exec 9>"$kit/lock"
if command -v flock >/dev/null; then flock 9; fi
while read -r n commit access folder; do
	[ "$access" = write ] || continue
	cd "$folder"
	export GIT_INDEX_FILE="$kit/$n.index"
	# With its date, by which git knows to read a file that changed in the same second.
	cp -p .git/index "$GIT_INDEX_FILE"
	git add --all
	{ echo "Changes since $commit"; git diff-index --cached --binary --no-renames "$commit"; } >"$kit/$n.patch"
	cmp -s "$kit/$n.patch" "$outputs/agentos-$n.patch" || cp "$kit/$n.patch" "$outputs/agentos-$n.patch"
done <"$kit/repos"
echo "The work is saved."
