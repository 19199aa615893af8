#!/bin/sh
export LC_ALL=C
passed=0 failed=0

# expect WANT VERSION...
expect() {
	want=$1
	shift
	got=$(sh latest.sh "$@")
	if [ "$got" = "$want" ]; then
		passed=$((passed + 1))
	else
		failed=$((failed + 1))
		echo "FAIL latest.sh $*: got $got, want $want"
	fi
}

expect 1.2.3 1.2.3
expect 2.0.0 1.9.9 2.0.0
expect 10.0.0 10.0.0 9.1.0
expect 1.10.0 1.2.0 1.10.0 1.9.3
expect 0.4.12 0.4.12 0.4.9

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
