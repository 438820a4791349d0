# shellcheck shell=bash
# Finds other major versions of PostgreSQL.

# Not in the checkout, which the user that servers run as may be unable to read.
PG_CACHE=${PG_CACHE:-/var/tmp/approx_rank-$EUID}

# pg_config_of MAJOR: prints the pg_config of Debian's build if that is installed, or else of
# conda-forge's, which it fetches once. Prints nothing if there is no way to get that version.
pg_config_of() {
	local debian=/usr/lib/postgresql/$1 conda=$PG_CACHE/pg$1
	if [[ -x $debian/bin/postgres ]]; then
		need_packages "postgresql-server-dev-$1"
		echo "$debian/bin/pg_config"
		return
	fi

	mkdir -p "$PG_CACHE"
	[[ -O $PG_CACHE && ! -L $PG_CACHE ]] || die "$PG_CACHE is not yours; set PG_CACHE to a directory that is"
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
