# shellcheck shell=bash
# Private temporary clusters. Each listens only on a socket in its own directory under RUN_DIR.

# Nothing in the caller's environment may lead a client to another server, or change its output.
for variable in $(compgen -e PG); do
	[[ $variable == PG_* ]] || unset "$variable"
done

# PostgreSQL refuses to run as root.
SERVER_USER=$(if ((EUID == 0)); then echo nobody; else id -un; fi)

# as_server_user COMMAND...: runs in RUN_DIR unless the current directory is inside it, because
# that user may be unable to enter any other.
as_server_user() (
	if ((EUID != 0)); then
		exec "$@"
	fi
	local home=${RUN_DIR:-/}
	[[ $PWD == "$home"/* ]] || cd "$home" || exit
	HOME=$home USER=$SERVER_USER LOGNAME=$SERVER_USER exec setpriv --clear-groups \
		--reuid="$SERVER_USER" --regid="$(id -g "$SERVER_USER")" "$@"
)

# server_directory NAME: makes RUN_DIR/NAME, open only to the user that servers run as.
server_directory() {
	install -d -m 700 -o "$SERVER_USER" "$RUN_DIR/$1"
}

# use_cluster NAME: points psql and every other libpq client at a cluster.
use_cluster() {
	export PGHOST=$RUN_DIR/$1 PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
}

# init_cluster NAME [INITDB_OPTION...]
init_cluster() {
	server_directory "$1"
	quietly as_server_user "$PG_BIN/initdb" --no-sync --no-locale --encoding=UTF8 --auth=trust \
		--username=postgres "${@:2}" "$RUN_DIR/$1/data" || die "could not create a cluster"
}

# run_cluster NAME [SETTING...]: starts a data directory with these lines added to its settings.
run_cluster() {
	local home=$RUN_DIR/$1
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$home'" "port = 5432" \
		"shared_preload_libraries = 'approx_rank'" "${@:2}" >>"$home/data/postgresql.conf"
	if ! as_server_user "$PG_BIN/pg_ctl" start -s -D "$home/data" -l "$home/server.log" </dev/null; then
		cat "$home/server.log" >&2
		die "the server did not start"
	fi
	use_cluster "$1"
}

# start_cluster NAME [SETTING...]: creates a cluster, starts it and points clients at it.
start_cluster() {
	init_cluster "$1"
	run_cluster "$@"
}

# start_standby NAME PRIMARY [SETTING...]
start_standby() {
	server_directory "$1"
	as_server_user "$PG_BIN/pg_basebackup" --no-sync --checkpoint=fast --write-recovery-conf \
		-h "$RUN_DIR/$2" -D "$RUN_DIR/$1/data"
	run_cluster "$1" "${@:3}"
}

# stop_cluster NAME
stop_cluster() {
	as_server_user "$PG_BIN/pg_ctl" stop -s -m fast -D "$RUN_DIR/$1/data"
}

# Also finds the servers that an interrupted TAP test left running.
stop_all_clusters() {
	local data
	find "$RUN_DIR" -name postmaster.pid -printf '%h\n' 2>/dev/null | while IFS= read -r data; do
		as_server_user "$PG_BIN/pg_ctl" stop -s -m immediate -t 20 -D "$data" 2>/dev/null
	done
}
