# shellcheck shell=bash
# Counts test results, for the last line of a run.

PASSED=0 FAILED=0 SKIPPED=0 SUMMARY=
OUTPUT=$RUN_DIR/output

# capture COMMAND...: shows the output, keeps it in OUTPUT and the exit status in STATUS.
capture() {
	STATUS=0
	"$@" </dev/null 2>&1 | tee "$OUTPUT" || STATUS=$?
}

# lines_matching REGEX: counts in the captured output.
lines_matching() {
	grep -acE "$1" "$OUTPUT" || true
}

# tally PASSED FAILED [SKIPPED]: a captured command that failed, or ran no test, is a failure
# whatever it printed.
tally() {
	local passed=$1 failed=$2 skipped=${3:-0}
	if ((failed == 0 && (STATUS != 0 || passed + skipped == 0))); then
		echo "not ok - exit status $STATUS after $passed tests"
		failed=1
	fi
	PASSED=$((PASSED + passed)) FAILED=$((FAILED + failed)) SKIPPED=$((SKIPPED + skipped))
}

# count_tap COMMAND...: runs a command that prints "ok" and "not ok" lines.
count_tap() {
	local skipped
	capture "$@"
	skipped=$(lines_matching '^ok\b.*# *(SKIP|skip)')
	tally $(($(lines_matching '^ok\b') - skipped)) "$(lines_matching '^not ok\b')" "$skipped"
}

# count_script COMMAND...: runs a script that ends with report, and adds its totals to ours.
count_script() {
	local passed=0 failed=0 skipped=0
	capture "$@"
	if [[ $(tail -n 1 "$OUTPUT") =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed(,\ ([0-9]+))? ]]; then
		passed=${BASH_REMATCH[1]} failed=${BASH_REMATCH[2]} skipped=${BASH_REMATCH[4]:-0}
	fi
	tally "$passed" "$failed" "$skipped"
}

# step TITLE COMMAND...: count_script, with a heading now and a line in the report.
step() {
	local started=$SECONDS passed=$PASSED failed=$FAILED skipped=$SKIPPED
	echo "==== $1"
	count_script "${@:2}"
	printf -v SUMMARY '%s%-16s %4d s   passed: %-5d failed: %-3d skipped: %d\n' "$SUMMARY" "$1" \
		$((SECONDS - started)) $((PASSED - passed)) $((FAILED - failed)) $((SKIPPED - skipped))
}

# check DESCRIPTION COMMAND...: one test, which passes if the command succeeds.
check() {
	if "${@:2}"; then
		echo "ok - $1"
		PASSED=$((PASSED + 1))
	else
		echo "not ok - $1"
		FAILED=$((FAILED + 1))
	fi
}

# check_equal DESCRIPTION GOT WANTED
check_equal() {
	check "$1" diff -u --label wanted <(echo "$3") --label got <(echo "$2")
}

# skip REASON
skip() {
	echo "skipped: $1"
	SKIPPED=$((SKIPPED + 1))
}

# Prints the totals, and fails if any test did.
report() {
	local line="$PASSED passed, $FAILED failed"
	((SKIPPED == 0)) || line+=", $SKIPPED skipped"
	echo "${SUMMARY:+$'==== summary\n'}$SUMMARY$line"
	((FAILED == 0))
}
