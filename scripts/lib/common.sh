# shellcheck shell=bash
# The one file that a script sources. It sets ROOT, BUILD_ROOT and RUN_DIR, loads the rest of the
# library, and stops and removes whatever the script started when the script ends.

set -euo pipefail
unset CDPATH

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_ROOT=${BUILD_ROOT:-$ROOT/build}

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	say "$output"
	return 1
}

# Prints the comment at the head of the running script.
usage() {
	sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
}

extension_version() {
	sed -n "s/^default_version = '\(.*\)'/\1/p" "$ROOT/approx_rank.control"
}

# project_files [--cached]: lists the project's files relative to ROOT, each ended by a NUL;
# --cached leaves out those that git does not track yet. An unpacked archive has no git.
project_files() (
	cd "$ROOT" || exit
	if [[ -e .git ]] && command -v git >/dev/null; then
		git -c safe.directory="$ROOT" ls-files -z --cached "${1:---others}" --exclude-standard |
			while IFS= read -r -d '' file; do
				[[ ! -e $file ]] || printf '%s\0' "$file"
			done
	else
		find . \( -path ./build -o -name .git -o -name node_modules \) -prune -o -type f \
			! -name '*.o' ! -name '*.d' ! -name '*.so' \
			! -name '*.tar.gz' ! -name '*.deb' -printf '%P\0'
	fi
)

# copy_project DIRECTORY [--cached]: copies the working tree without build products.
copy_project() {
	mkdir -p "$1"
	project_files "${2:-}" | tar -C "$ROOT" --null -T - -cf - | tar -C "$1" --no-same-owner -xf -
}

# end_children PID: ends the descendants of a process, which a signal to it alone leaves running.
end_children() {
	local child
	for child in $(pgrep -P "$1" 2>/dev/null); do
		end_children "$child"
		kill "$child" 2>/dev/null || true
	done
}

clean_up() {
	trap '' HUP INT PIPE TERM
	set +e
	end_children $$
	stop_all_clusters
	cd /
	# A test that was just ended may still be removing its own files.
	rm -rf "$RUN_DIR" 2>/dev/null || { sleep 2 && rm -rf "$RUN_DIR"; }
}

# shellcheck source=scripts/lib/packages.sh
. "$ROOT/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/build.sh
. "$ROOT/scripts/lib/build.sh"
# shellcheck source=scripts/lib/cluster.sh
. "$ROOT/scripts/lib/cluster.sh"

# The servers' user must be able to reach TMPDIR, and a socket's path must be short and plain.
[[ ${TMPDIR:-} =~ ^/[[:alnum:]_./-]{1,40}$ ]] && as_server_user test -x "$TMPDIR" || TMPDIR=/tmp
RUN_DIR=$(mktemp -d "${TMPDIR%/}/approx_rank.XXXXXX")
trap clean_up EXIT
chmod 755 "$RUN_DIR"
umask 022
