# Applies the patch in the file $2 to commit $1, in our own sandbox. It may be repeated.
set -e
grep -q '^diff --git ' "$2" || exit 0
git reset --quiet --hard "$1"
git clean --quiet --force -d
git apply --index --whitespace=nowarn "$2" 2>"$2.said" || { head -c 2000 "$2.said"; exit 1; }
