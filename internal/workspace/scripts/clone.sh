# Makes a repository in $1 from the pack on stdin, with its branch at commit $2.
# $3 is the object format; $4 a folder with the "shallow" and "packed-refs" files;
# $5 a file of paths to ignore. Files that are there already stay as they are.
set -e
mkdir -p "$1"
cd "$1"
rm -rf .git
git init --quiet --template= --object-format="$3"
git symbolic-ref HEAD refs/heads/work
git config gc.auto 0
git config maintenance.auto false
git config core.excludesFile "$5"
git config user.name AgentOS
git config user.email agentos@localhost
mkdir -p .git/info
printf '%s\n' __pycache__/ .pytest_cache/ node_modules/ >.git/info/exclude
for file in shallow packed-refs; do
	if [ -s "$4/$file" ]; then mv "$4/$file" .git/; fi
done
git index-pack --stdin >/dev/null
git update-ref HEAD "$2"
git read-tree HEAD
