# Lists the files under the working folder that were read since setup_before.sh.
# Where the file system keeps no access times, it lists all of them.
set -e
cat "$HOME/.agentos-probe" >/dev/null
if [ -n "$(find "$HOME/.agentos-probe" -anewer /tmp/.agentos-unread)" ]; then
	set -- -anewer /tmp/.agentos-unread
fi
rm "$HOME/.agentos-probe"
git ls-files -z | sed -z 's|^|./|' | xargs -0 -r sh -c '
	tests=$1; shift
	find "$@" -maxdepth 0 -type f $tests -print0 2>/dev/null || true' sh "$*"
