# shellcheck shell=bash
# Installs missing Debian or Ubuntu packages.

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_get() {
	quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -y -o DPkg::Lock::Timeout=300 "$@"
}

# apt_install PACKAGE...
apt_install() {
	command -v apt-get >/dev/null ||
		die "this system has no apt-get; install its equivalent of: $*"
	((EUID == 0)) || { command -v sudo >/dev/null && sudo true; } ||
		die "packages are missing; as root, run: apt-get install $*"

	say "Installing $*"
	if [[ -z ${APT_UPDATED:-} ]]; then
		# One unreachable repository fails the update, and the others may still do.
		apt_get update || true
		APT_UPDATED=1
	fi
	apt_get install --no-install-recommends "$@" || die "could not install $*"
}

# need COMMAND[:PACKAGE]...: installs the package of each command that is not on PATH.
need() {
	local item missing=()
	for item; do
		command -v "${item%%:*}" >/dev/null || missing+=("${item#*:}")
	done
	((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# need_packages PACKAGE...: for libraries, which have no command to look for.
need_packages() {
	local package missing=()
	command -v dpkg-query >/dev/null || return 0
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# Installs the server and headers of the newest version that is already here, or else of the
# distribution's default one, and prints the path of its pg_config.
install_postgresql() {
	local version no_cluster=/etc/postgresql-common/createcluster.d/approx_rank.conf
	version=$(newest_debian_server)
	if [[ -z $version ]]; then
		apt_install postgresql-common
		version=$(/usr/share/postgresql-common/supported-versions | tail -n 1)
		# The server's package would otherwise create a cluster and start it on port 5432.
		as_root mkdir -p "${no_cluster%/*}"
		echo 'create_main_cluster = false' | as_root tee "$no_cluster" >/dev/null
		(apt_install "postgresql-$version") || version=
		as_root rm "$no_cluster"
		[[ -n $version ]] || exit 1
	fi
	need_packages "postgresql-server-dev-$version"
	echo "/usr/lib/postgresql/$version/bin/pg_config"
}

# The highest major version whose server package is installed, if any.
newest_debian_server() {
	{ compgen -G "/usr/lib/postgresql/*/bin/postgres" || true; } | cut -d / -f 5 | sort -n | tail -n 1
}
