# shellcheck shell=bash
# Finds other major versions of PostgreSQL.

# Not in the checkout, which the user that servers run as may be unable to read.
PG_CACHE=${PG_CACHE:-/var/tmp/approx_rank-$EUID}

# Programs are run from PG_CACHE, so nobody else may own it.
make_pg_cache() {
	mkdir -p "$PG_CACHE"
	[[ -O $PG_CACHE && ! -L $PG_CACHE ]] || die "$PG_CACHE is not yours; set PG_CACHE to a directory that is"
}

# has_debian_build MAJOR
has_debian_build() {
	[[ -x /usr/lib/postgresql/$1/bin/postgres ]]
}

# debian_pg_config MAJOR: prints the path of its pg_config.
debian_pg_config() {
	need_packages "postgresql-server-dev-$1"
	echo "/usr/lib/postgresql/$1/bin/pg_config"
}

# conda_pg_config MAJOR: fetches conda-forge's build once, and prints the path of its pg_config.
# Prints nothing if that would need micromamba and there is none.
conda_pg_config() {
	local conda=$PG_CACHE/pg$1
	make_pg_cache
	if [[ ! -e $conda/complete ]]; then
		command -v micromamba >/dev/null || return 0
		say "Fetching PostgreSQL $1 from conda-forge into $conda"
		rm -rf "$conda"
		quietly micromamba create -y -p "$conda" --override-channels -c conda-forge "postgresql=$1" ||
			die "could not fetch PostgreSQL $1"
		touch "$conda/complete"
	fi
	echo "$conda/bin/pg_config"
}

# skip_version MAJOR
skip_version() {
	skip "PostgreSQL $1, which needs either the package postgresql-$1 or micromamba"
}
