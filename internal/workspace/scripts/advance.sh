# Moves the working folder to commit $1, whose objects are in the pack on stdin.
# The rest are the folders of submodules that it no longer has.
set -e
commit=$1
shift
[ $# = 0 ] || rm -rf "$@"
git index-pack --stdin >/dev/null
if ! git diff-tree -r --quiet HEAD "$commit" -- ':(glob)**/.gitattributes'; then
	# Attributes change how files are written. With an empty index, the reset writes them all.
	git reset --quiet --hard "$commit"
	git read-tree --empty
elif git read-tree -m -u HEAD "$commit" 2>/dev/null; then
	# The merge looks only at the files that differ. It refuses if something is in their way.
	exec git update-ref HEAD "$commit"
fi
exec git reset --quiet --hard "$commit"
