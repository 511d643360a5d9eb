# Writes the files of each fresh repository in "$@". They are dated a minute back,
# as git reads a file again on every status while it is as new as the index.
set -e
past=$(($(date +%s) - 60))
for dir; do
	cd "$dir"
	git checkout-index --all --force
	git ls-files -z | xargs -0 -r touch -h -d "@$past" --
	git update-index -q --refresh || true
done
for dir; do
	cd "$dir"
	if [ -f .gitmodules ]; then git submodule --quiet init || true; fi
done
