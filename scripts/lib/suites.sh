# shellcheck shell=bash
# The suites of scripts/test. Each takes the names of the tests to run, or none for all.

# Server tests run in a copy of the project that the server's user can read and write.
TREE=

prepare_server_tests() {
	[[ -z $TREE ]] || return 0
	install_extension
	TREE=$RUN_DIR/tree
	copy_project "$TREE"
	# glibc then overwrites freed memory, so that using it fails at once.
	export MALLOC_PERTURB_=165
	chown -R "$SERVER_USER" "$TREE"
	cd "$TREE" || exit
}

# start_test_cluster NAME
start_test_cluster() {
	prepare_server_tests
	start_cluster "$1" "include '$TREE/test/server.conf'" "${TEST_SETTING:-}"
}

# keep_results SUITE PATH...: copies what exists of these out of RUN_DIR, which will be removed.
keep_results() {
	local path results=$BUILD_ROOT/results/$1
	rm -rf "$results"
	mkdir -p "$results"
	for path in "${@:2}"; do
		[[ ! -e $path ]] || cp -R "$path" "$results"
	done
	echo "Output and server logs are in $results"
}

# select_tests DIRECTORY SUFFIX [NAME...]: sets TESTS to the files' names without the suffix.
# A name that is not a file's whole name selects the files that contain it.
select_tests() {
	local directory=$1 suffix=$2 name file files
	shift 2
	TESTS=()
	for name in "${@:-}"; do
		name=$(basename -- "$name" "$suffix")
		files=("$directory/$name$suffix")
		[[ -f ${files[0]} ]] || files=("$directory"/*"$name"*"$suffix")
		[[ -f ${files[0]} ]] || die "no test in $directory matches \"$name\""
		for file in "${files[@]}"; do
			TESTS+=("$(basename "$file" "$suffix")")
		done
	done
}

# run_make_check DIRECTORY [NAME...]
run_make_check() {
	local sources=$ROOT build
	find_postgresql
	build=$BUILD_DIR/$1
	# make cannot cope with a space in a path.
	if [[ $ROOT$BUILD_DIR == *[[:space:]]* ]]; then
		sources=$RUN_DIR/sources build=$RUN_DIR/build
		copy_project "$sources"
	fi
	count_tap make -s -j "$(nproc)" -C "$sources/$1" check PG_CONFIG="$PG_CONFIG" BUILD="$build" \
		${SANITIZE:+SANITIZE=1} ${2:+"TESTS=${*:2}"}
}

# run_pg_regress SUITE PROGRAM INPUT_DIRECTORY: runs TESTS.
run_pg_regress() {
	local home=$RUN_DIR/$1 test
	start_test_cluster "$1"
	# pg_regress gives up at a missing expected file, and a new test has none yet.
	for test in "${TESTS[@]}"; do
		as_server_user mkdir -p "$3/expected"
		as_server_user touch "$3/expected/$test.out"
	done
	capture as_server_user "$2" --bindir="$PG_BIN" --inputdir="$3" --outputdir="$home" \
		--dbname="contrib_regression" --encoding=UTF8 --no-locale "${TESTS[@]}"
	tally "$(lines_matching '\.\.\. ok |^ok ')" "$(lines_matching '\.\.\. FAILED|^not ok ')"
	stop_cluster "$1"
	if ((STATUS != 0)); then
		head -n 300 "$home/regression.diffs" || true
		keep_results "$1" "$home"/{results/.,regression.diffs,server.log}
	fi
}

suite_unit() {
	run_make_check test/unit "$@"
}

suite_fuzz() {
	need clang
	need_packages "libclang-rt-$(clang -dumpversion | cut -d . -f 1)-dev"
	run_make_check test/fuzz "$@"
}

suite_regress() {
	prepare_server_tests
	select_tests sql .sql "$@"
	run_pg_regress regress "$PGXS_TESTS/regress/pg_regress" .
}

suite_isolation() {
	prepare_server_tests
	select_tests test/isolation/specs .spec "$@"
	run_pg_regress isolation "$PGXS_TESTS/isolation/pg_isolation_regress" test/isolation
}

suite_docs() {
	start_test_cluster docs
	count_tap as_server_user test/docs/run "$@"
	stop_cluster docs
	((STATUS == 0)) || keep_results docs "$RUN_DIR/docs/server.log"
}

# run_prove SUITE JOBS [NAME...]: runs the TAP tests in test/SUITE/t.
run_prove() {
	local home=$RUN_DIR/$1 modules files total failed flags
	prepare_server_tests
	modules=${TAP_MODULES:-$PGXS_TESTS/perl}
	if [[ ! -f $modules/PostgreSQL/Test/Cluster.pm ]]; then
		skip "TAP tests, because this PostgreSQL $PG_MAJOR lacks PostgreSQL::Test::Cluster"
		return
	fi
	need prove:perl
	perl -MIPC::Run -e 1 2>/dev/null || apt_install libipc-run-perl
	select_tests "test/$1/t" .pl "${@:3}"
	files=("${TESTS[@]/#/test/$1/t/}")
	read -ra flags <<<"${PROVE_FLAGS:-}"
	server_directory "$1"

	# Up to 15 the framework's files go under TESTDIR; later versions have a variable for each.
	capture as_server_user env TESTDIR="$home" TESTDATADIR="$home/tmp_check" TMPDIR="$home" \
		TESTLOGDIR="$home/tmp_check/log" PG_TEST_PORT_DIR="$home/ports" \
		PG_REGRESS="$PGXS_TESTS/regress/pg_regress" \
		prove -j "$2" --timer -I "$modules" -I "$TREE/test/tap" "${flags[@]}" "${files[@]/%/.pl}"
	total=$(awk -F '[=,]' '/^Files=/ { n = $4 } END { print n + 0 }' "$OUTPUT")
	failed=$(awk '/Wstat:.* Failed: / { n += $NF } END { print n + 0 }' "$OUTPUT")
	tally $((total - failed)) "$failed" "$(lines_matching '\.\. skipped: ')"
	((STATUS == 0)) || keep_results "$1" "$home/tmp_check/log/."
}

suite_tap() {
	run_prove tap 2 "$@"
}

suite_citus() {
	find_postgresql
	if ! find_citus; then
		skip "Citus, which needs either to be installed or CITUS_SOURCE to name its source"
		return
	fi
	prepare_server_tests
	install_citus
	run_prove citus 2 "$@"
}

suite_sanitize() {
	local suite
	for suite in unit regress isolation; do
		count_script env SANITIZE=1 "$ROOT/scripts/test" "$suite"
	done
}

suite_demo() {
	count_script "$ROOT/test/demo/run"
}

suite_clients() {
	count_script "$ROOT/test/clients/run"
	count_script "$ROOT/test/clients/event"
}

suite_frameworks() {
	count_script "$ROOT/test/frameworks/run" "$@"
}

suite_install() {
	count_script "$ROOT/test/install/run" "$@"
}

suite_update() {
	count_script "$ROOT/test/update/run" "$@"
}

suite_upgrade() {
	count_script "$ROOT/test/upgrade/run" "$@"
}

# A report from a background worker might fail no test.
sanitizers_silent() {
	! grep -rhaE -A 30 --include='*.log' 'runtime error:|AddressSanitizer|^TRAP:' "$RUN_DIR"
}
