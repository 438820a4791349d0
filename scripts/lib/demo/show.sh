# shellcheck shell=bash
# The demo's output.

heading() {
	if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
		printf '\n\033[1m%s\033[0m\n' "$1"
	else
		printf '\n%s\n' "$1"
	fi
}

# note LINE...
note() {
	printf '  %s\n' "$@"
}

# sql [PSQL_OPTION...]: psql for scripts, which stops at the first error.
sql() {
	psql -Xq -v ON_ERROR_STOP=1 -P pager=off -P footer=off "$@"
}

# value QUERY
value() {
	sql -At -c "$1"
}

# run STATEMENT: shows a statement and runs it for its effect.
run() {
	note "> $1;"
	sql -o /dev/null -c 'SET client_min_messages = warning' -c "$1"
}

# table QUERY
table() {
	sql -c "$1" | sed '/^$/d; s/^/  /'
}

# show QUERY: shows a query and its result.
show() {
	note "> $1;"
	table "$1"
}

milliseconds() {
	echo $((${EPOCHREALTIME/[.,]/} / 1000))
}

# grouped NUMBER: with commas between the thousands.
grouped() {
	sed -E ':a; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; ta' <<<"$1"
}
