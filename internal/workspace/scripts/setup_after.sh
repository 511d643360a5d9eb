# Leaves only what setup made. $1 is the file that tells git to ignore it, and the
# rest are the repositories, the top one first. Prints tracked files that setup changed.
set -e
ignore=$1
shift
cd "$1"
git diff --name-only --ignore-submodules
# A folder of few files is listed file by file, so that what an agent adds to it is kept.
made=$(git ls-files -z --others --exclude-standard --directory | xargs -0 -r sh -c '
	for made; do
		if [ -d "$made" ] && [ "$(find "./$made" ! -type d | head -n 101 | wc -l)" -le 100 ]; then
			git --literal-pathspecs ls-files -z --others --exclude-standard -- "$made"
		else
			printf "%s\0" "$made"
		fi
	done' sh | tr '\n\0' '?\n' | sed 's/[][*?\\ ]/\\&/g; s|^|/|')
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
