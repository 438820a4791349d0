# Checks a "score TAB count" file and prints it in the form that COPY takes.
# The environment gives the file's name (FILE) and the most players allowed (MAX_PLAYERS).

function fail(message) {
	printf "demo: %s, line %d: %s\n", ENVIRON["FILE"], NR, message >"/dev/stderr"
	failed = 1
	exit 1
}

function quoted(text) {
	gsub(/[\001-\037\177]/, "?", text)
	return "\"" (length(text) > 40 ? substr(text, 1, 40) "..." : text) "\""
}

# Spreadsheets pad and quote their cells, and write 12 as 12.0. But 12.000 may be twelve thousand.
function bare(field) {
	gsub(/^ *"? *| *"? *$/, "", field)
	if (field ~ /^[-+]?[0-9]+\.00?$/)
		sub(/\..*/, "", field)
	return field
}

# Compares digits, because awk's own numbers have only 53 bits.
function fits_bigint(text,    limit) {
	limit = text ~ /^-/ ? "9223372036854775808" : "9223372036854775807"
	sub(/^[-+]?0*/, "", text)
	return length(text) < 19 || (length(text) == 19 && text "" <= limit)
}

BEGIN { FS = "\t" }

NR == 1 { sub(/^\357\273\277/, "") }

{ sub(/[ \t]+$/, "") }

# "#N/A" in a cell is no comment.
/^$/ || /^# / || /^#[^\t]*$/ { next }

{
	if (NF != 2)
		fail("expected a score, a tab and a count, but found " \
			(NF == 1 ? "only " quoted($0) : NF " columns"))
	score = bare($1)
	count = bare($2)

	if (!rows++ && score ~ /^[^-+.0-9]/ && count ~ /^[^-+.0-9]/) {
		if (tolower(score) == "count" || tolower(count) == "score")
			fail("the score must be the first column and the count the second")
		printf "demo: taking line %d as a header: %s, %s\n", NR, quoted(score), quoted(count) >"/dev/stderr"
		next
	}
	if (score !~ /^[-+]?[0-9]+$/)
		fail("the score " quoted(score) " is not a whole number in plain digits")
	if (!fits_bigint(score))
		fail("the score " quoted(score) " does not fit in a bigint")
	if (count !~ /^\+?[0-9]+$/)
		fail("the count " quoted(count) " is not a whole number, 0 or more, in plain digits")
	if ((players += count) > ENVIRON["MAX_PLAYERS"] + 0)
		fail("the counts so far pass the demo's limit of " ENVIRON["MAX_PLAYERS"] " players; " \
			"is the score first and the count second?")
	print score "\t" count
}

END {
	if (!failed && !players) {
		printf "demo: %s has no players in it\n", ENVIRON["FILE"] >"/dev/stderr"
		exit 1
	}
}
