# Runs in the remote sandbox, and makes the repositories. Each line of repos is: number, commit, read or write, folder.
set -e
kit=$(cd "$(dirname "$0")" && pwd)
while read -r n commit _ folder; do
	[ -d "$folder/.git" ] && continue
	mkdir -p "$folder"
	cd "$folder"
	git init --quiet --object-format="$(cat "$kit/$n.format")"
	git config user.name AgentOS
	git config user.email agentos@localhost
	mkdir -p .git/info
	printf '%s\n' __pycache__/ .pytest_cache/ node_modules/ >.git/info/exclude
	cp "$kit/$n.shallow" .git/shallow
	git bundle unbundle "$kit/$n.bundle" >/dev/null
	git checkout --quiet -B work "$commit"
done <"$kit/repos"
sh "$kit/save.sh" >/dev/null
# A session that is stopped cannot be asked to save, so it also saves by itself.
(while sleep 30; do sh "$kit/save.sh" || true; done) </dev/null >/dev/null 2>&1 &
echo "The repositories are ready."
