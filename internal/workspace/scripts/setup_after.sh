# Leaves only what setup made. $1 is the file that tells git to ignore it, and the
# rest are the repositories, the top one first. Prints tracked files that setup changed.
set -e
ignore=$1
shift
cd "$1"
git diff --name-only --ignore-submodules
made=$(git ls-files -z --others --exclude-standard --directory | tr '\n\0' '?\n' | sed 's/[][*?\\ ]/\\&/g; s|^|/|')
rm -rf "$(dirname "$ignore")"
mkdir -p "$(dirname "$ignore")"
printf '%s\n' "$made" >"$ignore"
for dir; do
	cd "$dir"
	git ls-files -z >/tmp/.agentos-tracked
	xargs -0 -r rm -f -- </tmp/.agentos-tracked 2>/dev/null || true
	xargs -0 -r dirname -z -- </tmp/.agentos-tracked | sort -zru | xargs -0 -r rmdir -p -- 2>/dev/null || true
	rm -rf .git
done
# Older than any checkout, so that builds that go by dates redo the project's own code.
find "$1" -exec touch -h -m -d @1000000000 {} +
