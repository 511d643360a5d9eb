. ./slug.sh

n=0 failed=0
expect() {
	n=$((n + 1))
	got=$(slug "$2")
	if [ "$got" = "$3" ]; then
		echo "ok $n - $1"
	else
		echo "not ok $n - $1"
		echo "# got '$got', want '$3'"
		failed=1
	fi
}

echo "TAP version 13"
expect "joins words" "hello world" "hello-world"
expect "lowers capitals" "Hello World" "hello-world"
expect "drops punctuation" "hello, world!" "hello-world"
echo "1..$n"
exit $failed
