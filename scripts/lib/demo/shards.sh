# shellcheck shell=bash
# The demo on several servers: the shards east and west, and a standby of east.

SHARD_PLAYERS=200000

# start_shard NAME FIRST_ID MEDIAN
start_shard() {
	start_cluster "$1" 'fsync = off' 'wal_level = logical' "approx_rank.source_name = '$1'"
	create_scores
	generate_players "$2" $(($2 + SHARD_PLAYERS - 1)) "$3"
	note "$1: $(grouped $SHARD_PLAYERS) players, with a median score of about $(grouped "$3")"
	run "SELECT approx_rank_track('weekly', 'scores', 'player_id', 'points')"
	run "CREATE PUBLICATION ranks FOR TABLE approx_rank_images"
}

# join_shard NAME OTHER: counts the other shard's players in this one's ranks.
join_shard() {
	use_cluster "$1"
	note "$1:"
	run "CREATE SUBSCRIPTION from_$2 CONNECTION 'host=$RUN_DIR/$2 user=postgres' PUBLICATION ranks"
	run "SELECT approx_rank_attach('weekly', '$2')"
}

# wait_on SERVER CONDITION: a server that has received nothing yet answers with an error.
wait_on() {
	local answer deadline=$((SECONDS + 60))
	use_cluster "$1"
	until answer=$(value "SELECT $2" 2>&1) && [[ $answer == t ]]; do
		((SECONDS < deadline)) || die "$1 did not catch up: $2 gives $answer"
		sleep 0.02
	done
}

# exact_rank SCORE: counts on both shards.
exact_rank() {
	local shard rank=1
	for shard in east west; do
		use_cluster "$shard"
		rank=$((rank + $(value "SELECT count(*) FROM scores WHERE points > $1")))
	done
	echo "$rank"
}

row() {
	printf '  %10s |%10s |%10s |%10s |%10s\n' "$@"
}

show_global_ranks() {
	local score server ranks
	heading "Every server gives global ranks"
	row score east west standby exact
	note '-----------+-----------+-----------+-----------+-----------'
	for score in 300000 50000 10000 2000 200; do
		ranks=()
		for server in east west standby; do
			use_cluster "$server"
			ranks+=("$(value "SELECT approx_rank('weekly', $score)")")
		done
		row "$score" "${ranks[@]}" "$(exact_rank "$score")"
	done
}

show_new_leader() {
	local server started leader=$((SHARD_PLAYERS + 7))
	heading "A player on west takes the lead"
	use_cluster west
	run "UPDATE scores SET points = 9000000 WHERE player_id = $leader"
	started=$(milliseconds)
	for server in east standby; do
		wait_on "$server" "(SELECT id FROM approx_rank_top('weekly', 1)) = '$leader'"
		note "Seen on $server within $(($(milliseconds) - started)) ms."
	done

	heading "The top five and its sources, on the standby"
	show "SELECT * FROM approx_rank_top('weekly', 5)"
	note ''
	show "SELECT source, entries, as_of FROM approx_rank_sources ORDER BY source"
}

play_shards() {
	local server
	heading "Starting two shards"
	start_shard east 1 5000
	start_shard west $((SHARD_PLAYERS + 1)) 8000

	heading "Joining them by logical replication"
	join_shard east west
	join_shard west east

	heading "Starting a streaming standby of east"
	start_standby standby east
	for server in east west standby; do
		wait_on "$server" "approx_rank_count('weekly') = 2 * $SHARD_PLAYERS"
		note "$server counts $(grouped $((2 * SHARD_PLAYERS))) players."
	done

	show_global_ranks
	show_new_leader
	use_cluster east
}
