# Marks every tracked file of the repositories in "$@" as unread, and a probe too.
set -e
for dir; do
	cd "$dir"
	git ls-files -z | xargs -0 -r touch -h -a -d @1 --
done
touch -d @2 /tmp/.agentos-unread
echo probe >"$HOME/.agentos-probe"
touch -a -d @1 "$HOME/.agentos-probe"
