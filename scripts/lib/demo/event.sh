# shellcheck shell=bash
# The demo on one server: load, track, update, rank, finalize.

SCORES=$RUN_DIR/scores.tsv
SCORE_TYPE=bigint

# read_scores FILE SCORE_COLUMN COUNT_COLUMN DECIMAL: checks the file, which may be a pipe, leaves
# each score and its count in SCORES, and sets SCORE_TYPE.
read_scores() {
	need python3
	SCORE_TYPE=$(python3 "$ROOT/scripts/lib/demo/read_scores.py" "$1" "$SCORES" "${@:2}")
}

# generate_players FIRST_ID LAST_ID MEDIAN: log-normal scores, the same in every run.
generate_players() {
	sql -o /dev/null -c "SELECT setseed(1.0 / $1)" -c "
		INSERT INTO scores
		SELECT id, $3 * exp(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))
		FROM generate_series($1, $2) AS id"
}

create_scores() {
	sql -c 'CREATE EXTENSION approx_rank' \
		-c "CREATE TABLE scores (player_id bigint PRIMARY KEY, points $SCORE_TYPE NOT NULL)"
}

load_players() {
	create_scores
	if [[ -f $SCORES ]]; then
		heading "Loading the file's players"
		sql -c "CREATE TEMP TABLE counts (score $SCORE_TYPE, players integer)" \
			-c 'COPY counts FROM STDIN' -o /dev/null -c 'SELECT setseed(1)' \
			-c 'INSERT INTO scores SELECT row_number() OVER (ORDER BY random()), score
				FROM counts, generate_series(1, players)' <"$SCORES"
	else
		heading "Generating a million players"
		generate_players 1 1000000 5000
	fi
	note "$(value "SELECT format('%s players, with scores from %s to %s',
		to_char(count(*), 'FM999,999,999'), min(points), max(points)) FROM scores")"
}

# track_scores ASCENDING
track_scores() {
	local started options=
	[[ $1 == false ]] || options=', ascending => true'
	heading "Tracking the table"
	started=$(milliseconds)
	run "SELECT approx_rank_track('weekly', 'scores', 'player_id', 'points'$options)"
	PLAYERS=$(value "SELECT approx_rank_count('weekly')")
	note "The board was ready in $(grouped $(($(milliseconds) - started))) ms."
}

# update_scores ASCENDING: random players improve, one transaction each.
update_scores() {
	local each=$((PLAYERS < 10000 ? PLAYERS : 10000)) started improved most=9223372036854775807
	local gain='abs(points::numeric) * :permille / 1000'
	case $SCORE_TYPE in
	bigint) gain="1 + trunc($gain)" ;;
	numeric*) most="9 * 10::numeric ^ (17 - scale(points))" ;;
	esac
	improved="least(points + ($gain), $most)"
	[[ $1 == false ]] || improved="greatest(points - ($gain), least(points, 0))"
	heading "Playing: random players improve their scores"
	started=$(milliseconds)
	quietly pgbench -n -M prepared -c 2 -t "$each" --random-seed 1 -f - <<-END
		\\set player random(1, $PLAYERS)
		\\set permille random(0, 50)
		UPDATE scores SET points = $improved WHERE player_id = :player;
	END
	note "$(grouped $((2 * each))) updates from 2 connections in $(grouped $(($(milliseconds) - started))) ms."
}

compare_ranks() {
	heading "Live ranks beside exact ones"
	note "The exact rank is a count(*) over an index on the score, which a live rank does not need."
	run "CREATE INDEX ON scores (points$([[ $1 == true ]] || echo ' DESC'), player_id)"
	sql -c 'VACUUM ANALYZE scores'
	sql -v ascending="$1" -f "$ROOT/scripts/lib/demo/compare.sql" | sed '/^$/d; s/^/  /'
}

# show_places ASCENDING: the player in the middle of the board, and those around.
show_places() {
	local player place=$(((PLAYERS + 1) / 2))
	heading "Exact places at any depth"
	note "Below the top 1000 they come from the board's counts and a short range of that index."
	player=$(value "SELECT player_id FROM scores
		ORDER BY CASE WHEN $1 THEN points END, points DESC, player_id OFFSET $place - 1 LIMIT 1")
	show "SELECT approx_rank_of('weekly', $player), approx_rank_place('weekly', $player)"
	note ''
	show "SELECT * FROM approx_rank_page_around('weekly', $player, 5)"
}

# timed MODE QUERY: runs a query twice, and prints the second time's result and milliseconds.
timed() {
	LC_ALL=C sql -At -c "SET approx_rank.accelerate = $1" -c "$2" -c '\timing on' -c "$2" |
		tail -n 2 | sed -E 's/^Time: ([0-9.]+ ms).*/in \1/' | paste -sd ' '
}

# show_unchanged ASCENDING: queries that do not name the extension, before and after the setting.
show_unchanged() {
	local order=points query before after
	[[ $1 == true ]] || order+=' DESC'
	heading "Queries that an application already sends"
	for query in "SELECT player_id FROM scores ORDER BY $order, player_id LIMIT 1 OFFSET $((PLAYERS / 2))" \
		"SELECT rank FROM (SELECT player_id, rank() OVER (ORDER BY $order) FROM scores) r WHERE player_id = 1"; do
		before=$(timed off "$query")
		after=$(timed on "$query")
		[[ ${before%% *} == "${after%% *}" ]] || die "approx_rank.accelerate turned $before into $after"
		note "> $query;" "  as it is:                         $before" "  with approx_rank.accelerate = on: $after"
	done
}

# The view shows only shared boards, and this connection has built none of its own.
confirm_shared_memory() {
	local sizes
	sizes=$(value "
		SELECT format('the board takes %s, beside %s for the table and its indexes',
			pg_size_pretty(bytes), pg_size_pretty(pg_total_relation_size('scores')))
		FROM approx_rank_metrics, approx_rank_info
		WHERE state = 'ready' AND entries = $PLAYERS AND memory_used >= bytes AND faults = 0")
	[[ -n $sizes ]] || die "the board is not ready in shared memory: $(value 'TABLE approx_rank_metrics')"
	note "Served from shared memory: $sizes."
}

# play_event ASCENDING
play_event() {
	heading "Starting a private server"
	start_cluster demo 'fsync = off' 'shared_buffers = 256MB' 'work_mem = 64MB' 'jit = off'
	note "in $PGHOST, with no network port"
	load_players
	track_scores "$1"
	update_scores "$1"

	heading "The top ten"
	show "SELECT * FROM approx_rank_page('weekly', 10)"
	compare_ranks "$1"
	confirm_shared_memory
	show_places "$1"
	show_unchanged "$1"

	heading "Ending the event with exact results"
	show "SELECT approx_rank_finalize('weekly', 'weekly_results') AS rows_written"
	note ''
	show "SELECT * FROM weekly_results ORDER BY place LIMIT 5"
}
