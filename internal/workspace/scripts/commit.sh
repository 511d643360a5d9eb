# Commits all that is in the working folder, on top of the agent's own commits if
# they follow from commit $1. Prints the commit, or nothing if the files are as in
# $1. $2 is the message. The rest are pairs of a submodule's path and its commit.
set -e
start=$1 message=$2
shift 2
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c commit.gpgSign=false "$@"; }
export GIT_DIR=.git GIT_WORK_TREE=.
export GIT_AUTHOR_NAME=AgentOS GIT_AUTHOR_EMAIL=agentos@localhost
export GIT_COMMITTER_NAME=AgentOS GIT_COMMITTER_EMAIL=agentos@localhost
rm -f .git/index.lock

# An agent that was cut off while it looked at an old commit has its work on its branch.
if ! git symbolic-ref --quiet HEAD >/dev/null && ! git merge-base --is-ancestor "$start" HEAD &&
	git merge-base --is-ancestor HEAD work; then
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
while nested=$(git ls-files -z --others --exclude-standard | sed -zn 's|/$|/.git|p' | xargs -0 -r rm -rfv --) && [ -n "$nested" ]; do :; done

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
else
	git commit-tree -p "$parent" -m "$message" "$tree"
fi
