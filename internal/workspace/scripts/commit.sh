# Commits all that is in the working folder, on top of the agent's own commits if
# they follow from commit $1. Prints the commit, or nothing if the files are as in
# $1. $2 is the message. $3 is empty unless the agent is still at work. Then it is the
# last snapshot, which is printed again if nothing has changed, and the agent's files,
# index and refs stay as they are. The rest are pairs of a submodule's path and its commit.
set -e
start=$1 message=$2 last=$3
shift 3
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.splitIndex=false -c commit.gpgSign=false "$@"; }
export GIT_DIR=.git GIT_WORK_TREE=.
export GIT_AUTHOR_NAME=AgentOS GIT_AUTHOR_EMAIL=agentos@localhost
export GIT_COMMITTER_NAME=AgentOS GIT_COMMITTER_EMAIL=agentos@localhost
if [ -n "$last" ]; then
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	export GIT_INDEX_FILE="$scratch/index"
	[ ! -e .git/index ] || cp -p .git/index "$GIT_INDEX_FILE"
else
	rm -f .git/index.lock
fi

# An agent that was cut off while it looked at an old commit has its work on its branch.
if ! git symbolic-ref --quiet HEAD >/dev/null && ! git merge-base --is-ancestor "$start" HEAD &&
	git merge-base --is-ancestor HEAD work; then
	[ -z "$last" ] || { echo "$last"; exit; }
	git stash --quiet --include-untracked
	git checkout --quiet work
fi

# Git calls a file changed if it was committed with line ends that its attributes forbid.
# It is set apart for as long as its bytes are those of the commit.
git ls-files -z --modified --eol | sed -zn 's/^i\/\(crlf\|mixed\)[^\t]*\t//p' | xargs -0 -r sh -c '
	for file; do
		[ "$(git hash-object --no-filters -- "$file")" != "$(git rev-parse ":0:$file")" ] ||
			git update-index --assume-unchanged -- "$file"
	done' sh 2>/dev/null || true

# Git would keep only a pointer to a repository that the agent made inside this one.
git diff-index --cached -z --no-renames --diff-filter=A "$start" | sed -zn '/^:000000 160000 /{n;p}' |
	xargs -0 -r git update-index --force-remove --
open_up() {
	if [ -z "$last" ]; then
		sed -zn 's|/$|/.git|p' | xargs -0 -r rm -rfv --
	else
		# Git looks into a folder that has an entry in the index. `git add` drops this one again.
		sed -zn "s|^.*/\$|100644 $(git hash-object -w /dev/null)\t&.agentos-absent|p" >"$scratch/entries"
		git update-index -z --index-info <"$scratch/entries" && head -c 1 "$scratch/entries"
	fi
}
# The bound is for a folder whose name git refuses.
for _ in $(seq 32); do
	nested=$(git ls-files -z --others --exclude-standard | open_up) && [ -n "$nested" ] || break
done

git add --all
while [ $# -gt 0 ]; do
	case $(git ls-files --stage -- ":(literal)$1") in
	160000*) git update-index --cacheinfo 160000 "$2" "$1" ;;
	esac
	shift 2
done
tree=$(git write-tree)
[ "$tree" != "$(git rev-parse "$start^{tree}")" ] || exit 0

parent=$start
if git merge-base --is-ancestor "$start" HEAD 2>/dev/null; then parent=$(git rev-parse HEAD); fi
if [ "$tree" = "$(git rev-parse "$parent^{tree}")" ]; then
	echo "$parent"
elif [ -n "$last" ] && [ "$(git rev-parse "$last^{tree}" "$last^" 2>/dev/null)" = "$(printf '%s\n' "$tree" "$parent")" ]; then
	echo "$last"
else
	git commit-tree -p "$parent" -m "$message" "$tree"
fi
