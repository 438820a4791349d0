# shellcheck shell=bash
# Builds PostgreSQL with assertions from the distribution's source package.

# source_apt PROGRAM ARGUMENT...: runs apt-get or apt-cache on the private lists in RUN_DIR/apt.
source_apt() {
	local home=$RUN_DIR/apt
	"$1" -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$home/sources" \
		-o Dir::State::Lists="$home/lists" -o Dir::Cache="$home/cache" \
		-o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# Makes private lists of the source packages in the machine's own repositories.
list_source_packages() {
	local file home=$RUN_DIR/apt
	mkdir -p "$home"/{sources,lists/partial,cache}
	for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
		[[ ! -r $file ]] ||
			sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$home/sources/${file##*/}"
	done
	# One repository without sources fails the update, and the others may still do.
	source_apt apt-get update &>"$home/update.log" || true
}

# fetch_server_source MAJOR DIRECTORY: unpacks the newest version that can be downloaded. A mirror
# may list one that it does not serve yet.
fetch_server_source() (
	local version package=postgresql-$1
	list_source_packages
	mkdir -p "$2" && cd "$RUN_DIR/apt" || exit
	for version in $(source_apt apt-cache madison "$package" | cut -d '|' -f 2 | sort -ruV); do
		if quietly source_apt apt-get source --tar-only "$package=$version"; then
			# Debian's patches are left out: they move the server's files to the system's directories.
			tar -C "$2" --strip-components=1 --no-same-owner -xf "${package}_${version%-*}".orig.tar.*
			return
		fi
	done
	cat update.log >&2
	die "could not download the source package $package"
)

# build_assert_server MAJOR PREFIX
build_assert_server() (
	local sources=$RUN_DIR/postgresql
	need apt-get:apt gcc make bison flex bzip2 pkg-config prove:perl
	need_packages libc6-dev libicu-dev zlib1g-dev libipc-run-perl
	fetch_server_source "$1" "$sources"
	cd "$sources" || exit
	unset MAKEFLAGS MAKELEVEL COPT
	quietly ./configure --prefix="$2" --enable-cassert --enable-debug --enable-tap-tests \
		--with-icu --without-readline CFLAGS=-O1
	quietly make -s -j "$(nproc)" world-bin
	quietly make -s install-world-bin
)

# assert_pg_config MAJOR: builds the server once, and prints the path of its pg_config.
assert_pg_config() {
	local prefix=$PG_CACHE/assert$1
	make_pg_cache
	if [[ ! -e $prefix/complete ]]; then
		say "Building PostgreSQL $1 with assertions in $prefix, which takes some minutes"
		rm -rf "$prefix"
		build_assert_server "$1" "$prefix" >&2
		touch "$prefix/complete"
	fi
	echo "$prefix/bin/pg_config"
}
