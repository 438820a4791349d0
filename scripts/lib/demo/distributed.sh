# shellcheck shell=bash
# The demo on Citus: a coordinator, two workers, and a table that is distributed by player.

DISTRIBUTED_PLAYERS=400000

# start_node NAME
start_node() {
	start_cluster "$1" "shared_preload_libraries = 'citus, approx_rank'" 'fsync = off' \
		'max_prepared_transactions = 100' "citus.local_hostname = '$RUN_DIR/$1'"
	sql -c 'CREATE EXTENSION citus'
}

start_distributed() {
	local node
	heading "Starting a coordinator and two workers"
	for node in worker1 worker2 coordinator; do
		start_node "$node"
	done
	run "SELECT citus_set_coordinator_host('$RUN_DIR/coordinator', 5432)"
	for node in worker1 worker2; do
		run "SELECT citus_add_node('$RUN_DIR/$node', 5432)"
	done

	heading "Distributing $(grouped $DISTRIBUTED_PLAYERS) players over 32 shards, and tracking them"
	create_scores
	run "SELECT create_distributed_table('scores', 'player_id')"
	generate_players 1 $DISTRIBUTED_PLAYERS 5000
	run "CREATE INDEX ON scores (points DESC, player_id)"
	run "SELECT approx_rank_track('weekly', 'scores', 'player_id', 'points')"
	wait_on coordinator "state = 'ready' FROM approx_rank_metrics"
	show "SELECT metric, state, entries FROM approx_rank_metrics"
}

show_ranks_on_nodes() {
	local score node ranks
	heading "Every node gives global ranks"
	row score coord. worker1 worker2 exact
	note '-----------+-----------+-----------+-----------+-----------'
	for score in 300000 50000 10000 2000 200; do
		ranks=()
		for node in coordinator worker1 worker2; do
			use_cluster "$node"
			ranks+=("$(value "SELECT approx_rank('weekly', $score)")")
		done
		row "$score" "${ranks[@]}" "$(value "SELECT count(*) + 1 FROM scores WHERE points > $score")"
	done
}

play_distributed() {
	local node started
	start_distributed
	show_ranks_on_nodes

	heading "Places and pages are exact at any depth, here on worker2"
	show "SELECT * FROM approx_rank_page('weekly', 3, from_place => 250001)"
	note ''
	show "SELECT player_id, points FROM scores ORDER BY points DESC, player_id LIMIT 3 OFFSET 250000"

	heading "A player takes the lead"
	use_cluster coordinator
	run "UPDATE scores SET points = 9000000 WHERE player_id = 7"
	started=$(milliseconds)
	for node in worker1 worker2 coordinator; do
		wait_on "$node" "(SELECT id FROM approx_rank_top('weekly', 1)) = '7'"
		note "Seen on $node within $(($(milliseconds) - started)) ms."
	done
	show "SELECT * FROM approx_rank_top('weekly', 3)"
}
