# shellcheck shell=bash
# Builds the extension and installs it in a private copy of the PostgreSQL installation.

EXTRA_CFLAGS=${COPT:-}
if [[ -n ${SANITIZE:-} ]]; then
	EXTRA_CFLAGS+=' -O1 -g -DUSE_ASSERT_CHECKING -fno-sanitize-recover=all'
	EXTRA_CFLAGS+=' -fsanitize=address,undefined,float-cast-overflow'
fi

# has_server PG_CONFIG: whether the installation has a server and the headers to build for it.
has_server() {
	command -v "$1" >/dev/null &&
		[[ -x $("$1" --bindir 2>/dev/null)/postgres &&
		-f $("$1" --includedir-server 2>/dev/null)/postgres.h ]]
}

# Sets PG_CONFIG, PG_MAJOR, PGXS_TESTS, CC and BUILD_DIR, installing what is missing.
find_postgresql() {
	need make pgrep:procps flock:util-linux
	if [[ -n ${PG_CONFIG:-} ]]; then
		has_server "$PG_CONFIG" ||
			die "PG_CONFIG=$PG_CONFIG is not the pg_config of an installation with a server and its headers"
	elif has_server pg_config; then
		PG_CONFIG=pg_config
	else
		PG_CONFIG=$(set -e && install_postgresql)
	fi
	PG_CONFIG=$("$PG_CONFIG" --bindir)/pg_config
	PG_MAJOR=$("$PG_CONFIG" --version | sed -E 's/^[^0-9]*([0-9]+).*/\1/')
	((PG_MAJOR >= 14)) || die "PostgreSQL $PG_MAJOR is too old; set PG_CONFIG to that of 14 or later"

	# pg_config names the compiler of the machine that built the server, which may not be here.
	if [[ -z ${CC:-} ]]; then
		need gcc
		[[ -e /usr/include/stdio.h ]] || need_packages libc6-dev
		CC=gcc
	fi
	PGXS_TESTS=$(dirname "$("$PG_CONFIG" --pgxs)")/../test
	BUILD_DIR=$BUILD_ROOT/pg$PG_MAJOR-$(cksum <<<"$PG_CONFIG $CC $EXTRA_CFLAGS" | cut -d ' ' -f 1)
	export PG_CONFIG PGXS_TESTS C_INCLUDE_PATH=$ROOT/scripts/lib/include
}

# prefix_built_in_path DESTDIR DIRECTORY: conda moves a package by overwriting padded paths in its
# programs, after which PostgreSQL no longer relocates by itself. Do the same again to the copies.
prefix_built_in_path() {
	PREFIX=$1 OLD=$2 perl -0777 -pi -e 'my $padding = "\0" x length $ENV{PREFIX};
		s/\Q$ENV{OLD}\E$padding(?=\0)/$ENV{PREFIX}$ENV{OLD}/g' "$PG_BIN"/{postgres,pg_config}
}

# copy_installation DESTDIR: sets PG_BIN. PostgreSQL finds its files relative to its programs, so
# only those need to be real copies.
copy_installation() {
	local bindir directory relocates=
	bindir=$("$PG_CONFIG" --bindir)
	PG_BIN=$1$bindir
	mkdir -p "$PG_BIN"
	cp "$bindir"/{postgres,initdb,psql,pgbench,createdb,dropdb,vacuumdb,pg_*} "$PG_BIN"
	[[ $("$PG_BIN/pg_config" --pkglibdir) != "$1"/* ]] || relocates=1

	for directory in "$("$PG_CONFIG" --pkglibdir)" "$("$PG_CONFIG" --sharedir)"; do
		as_server_user test -x "$directory" ||
			die "a server cannot run as root, and user $SERVER_USER cannot read $directory"
		mkdir -p "$1$directory"
		cp -Rs "$directory/." "$1$directory"
		[[ $relocates ]] || prefix_built_in_path "$1" "$directory"
	done
	find "$1" -type l -name 'approx_rank*' -delete
}

# Prints the server's compiler flags, less any warning option that CC is too old to know.
compiler_flags() {
	local flag
	for flag in $("$PG_CONFIG" --cflags); do
		if [[ $flag != -W* ]] || "$CC" -Werror -Wall "$flag" -E -x c /dev/null &>/dev/null; then
			printf '%s ' "$flag"
		fi
	done
}

# build_extension DESTDIR: builds among links to the sources, so that the checkout stays clean.
build_extension() (
	mkdir -p "$BUILD_DIR" && cd "$BUILD_DIR" || exit
	exec 9>.lock
	flock 9
	find . -path ./test -prune -o -type l -exec rm {} +
	project_files | grep -zE '^(Makefile|approx_rank\.control|src/.*|sql/extension/.*)$' |
		while IFS= read -r -d '' file; do
			[[ $file != */* || -d ${file%/*} ]] || mkdir -p "${file%/*}"
			ln -s "$ROOT/$file" "$file"
		done
	make -s -j "$(nproc)" install CC="$CC" CFLAGS="$(compiler_flags) $EXTRA_CFLAGS" \
		DESTDIR="$1" >&2
)

# install_release COMMIT SOURCES DESTDIR [CFLAGS]: makes a private installation with the extension
# as it was at a commit, whose files it unpacks in SOURCES. Sets PG_BIN.
install_release() {
	mkdir -p "$2"
	git -C "$ROOT" -c safe.directory="$ROOT" archive "$1" Makefile approx_rank.control \
		src sql/extension | tar -C "$2" --no-same-owner -xf - ||
		die "this clone lacks commit $1; run git fetch --unshallow"
	copy_installation "$3"
	quietly make -s -j "$(nproc)" -C "$2" install CC="$CC" COPT= \
		CFLAGS="$(compiler_flags) ${4:-}" DESTDIR="$3"
}

# AddressSanitizer's runtime must be the first library of a process. PostgreSQL frees little at
# exit, and measures its stack by the addresses of local variables.
preload_sanitizer() {
	"$CC" -shared -fPIC -Wl,-z,initfirst "$ROOT/scripts/lib/start_asan.c" -o "$PG_BIN/start_asan.so"
	mv "$PG_BIN/postgres" "$PG_BIN/postgres.real"
	cat >"$PG_BIN/postgres" <<-END
		#!/bin/sh
		export LD_PRELOAD='$("$CC" -print-file-name=libasan.so) $PG_BIN/start_asan.so'
		export UBSAN_OPTIONS=print_stacktrace=1
		export ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1
		exec '$PG_BIN/postgres.real' "\$@"
	END
	chmod 755 "$PG_BIN/postgres"
}

# Makes a private installation with the current build in it, and puts its programs first on PATH.
# Sets PG_BIN, and what find_postgresql sets.
install_extension() {
	local destdir
	find_postgresql
	destdir=$RUN_DIR/pg$PG_MAJOR
	copy_installation "$destdir"
	build_extension "$destdir" || die "the build failed"
	[[ -z ${SANITIZE:-} ]] || preload_sanitizer
	PATH=$PG_BIN:$PATH
}
