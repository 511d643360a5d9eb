# Prints a PNG of the page at $1, with the first browser among the names in $2. Chromium's own sandbox cannot nest in this one.
folder=$(mktemp -d)
for name in $2; do browser=$(command -v "$name") && break; done
[ -n "$browser" ] || { echo "no Chromium is installed" >&2; exit 127; }
"$browser" --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --no-first-run --hide-scrollbars \
	--user-data-dir="$folder" --window-size=1280,800 --timeout=20000 --screenshot="$folder/page.png" "$1" >&2
cat "$folder/page.png"
