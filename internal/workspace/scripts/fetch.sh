# Gets the address $1. Prints its status and the seconds that it took on one line, and then its body.
set -e
body=$(mktemp)
curl -q --silent --show-error --globoff --location --compressed --max-time 30 --output "$body" --write-out '%{http_code} %{time_total}\n' --url "$1"
head -c 4194304 "$body"
rm "$body"
