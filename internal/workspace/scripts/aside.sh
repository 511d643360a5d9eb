# Lists work that commit $1 does not hold, as lines of a commit and its ref: the
# stashes, oldest first, and the branches that are not checked out.
git reflog show --format='%H refs/stash' refs/stash -- 2>/dev/null | tac
git for-each-ref --no-merged "$1" --format='%(if)%(HEAD)%(then)%(else)%(objectname) %(refname)%(end)' refs/heads
