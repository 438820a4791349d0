# shellcheck shell=bash
# Finds or builds Citus, and adds it to the private copy of the PostgreSQL installation.

# shellcheck source=scripts/lib/versions.sh
. "$ROOT/scripts/lib/versions.sh"

# build_citus SOURCE DESTDIR: SOURCE is a directory or a tar archive.
build_citus() (
	local sources=$RUN_DIR/citus-source
	need gcc make xz:xz-utils
	need_packages libkrb5-dev libzstd-dev liblz4-dev libssl-dev libicu-dev
	mkdir -p "$sources"
	if [[ -d $1 ]]; then cp -Rp "$1/." "$sources"; else tar -C "$sources" --no-same-owner -xf "$1"; fi
	cd "$sources" || exit
	# An archive may hold one directory, or that directory's contents.
	[[ -e configure ]] || cd ./*/ || exit
	unset MAKEFLAGS MAKELEVEL COPT
	# Without libcurl, Citus sends no usage statistics.
	quietly ./configure --without-libcurl
	quietly make -s -j "$(nproc)" install with_llvm=no DESTDIR="$2"
)

# The tests change directory.
[[ -z ${CITUS_SOURCE:-} || $CITUS_SOURCE == /* ]] || CITUS_SOURCE=$PWD/$CITUS_SOURCE

# Sets CITUS_FILES to a directory to lay over the installation, which is empty if that has Citus
# already. Fails if Citus is not at hand. It is built once for each installation.
find_citus() {
	CITUS_FILES=
	[[ ! -e $("$PG_CONFIG" --pkglibdir)/citus.so ]] || return 0
	CITUS_FILES=$PG_CACHE/citus$PG_MAJOR-$(cksum <<<"$PG_CONFIG" | cut -d ' ' -f 1)
	[[ -e $CITUS_FILES/complete || -n ${CITUS_SOURCE:-} ]]
}

# After find_citus and install_extension.
install_citus() {
	[[ $CITUS_FILES ]] || return 0
	make_pg_cache
	(
		flock 9
		[[ ! -e $CITUS_FILES/complete ]] || exit 0
		[[ -e $CITUS_SOURCE ]] || die "CITUS_SOURCE=$CITUS_SOURCE does not exist"
		say "Building Citus in $CITUS_FILES, which takes some minutes"
		rm -rf "$CITUS_FILES"
		build_citus "$CITUS_SOURCE" "$CITUS_FILES/root" >&2
		touch "$CITUS_FILES/complete"
	) 9>"$CITUS_FILES.lock"
	cp -Rsn "$CITUS_FILES/root/." "${PG_BIN%"$("$PG_CONFIG" --bindir)"}"
}
