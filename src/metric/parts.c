/*-------------------------------------------------------------------------
 *
 * parts.c
 *	  Metrics on the shards of a table whose rows are spread over several.
 *
 * An extension that shards a table copies its triggers to each shard, with the same
 * arguments.  It ends the names of both the shard and the trigger with "_" and the
 * shard's number.  Such triggers define a part: a metric of its own, under a name that
 * no user can take, so that one shard is never served under the table's name.
 *
 * The names decide, as that extension's catalogs may list a shard only later.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "utils/lsyscache.h"

#include "metric/parts.h"
#include "shared/settings.h"

#define PART_MARK " (shard "
#define MAX_DIGITS 18

/* The bytes of a metric's name that fit in a part's, beside a hash, the mark and the number */
#define NAME_BYTES_KEPT (MAX_NAME_BYTES - 40)

bool parts_enabled = false;

/* Return the number after the last "_" of a table's or a trigger's name, or zero. */
int64
part_number(const char *name)
{
	const char *mark = name != NULL ? strrchr(name, '_') : NULL;
	Size digits = mark != NULL ? strspn(mark + 1, "0123456789") : 0;

	if (digits == 0 || digits > MAX_DIGITS || mark[1 + digits] != '\0')
		return 0;
	return strtoll(mark + 1, NULL, 10);
}

/* Return the name of a metric's part on one shard. */
char *
part_name(const char *metric, int64 number)
{
	int length = (int) strlen(metric);

	if (length > NAME_BYTES_KEPT)
		metric = psprintf("%.*s_%08x", pg_mbcliplen(metric, length, NAME_BYTES_KEPT), metric,
						  hash_bytes((const unsigned char *) metric, length));
	return psprintf("%s" PART_MARK INT64_FORMAT ")", metric, number);
}

/* Could part_name() have made this name? */
bool
part_is_name(const char *name)
{
	const char *bracket = parts_enabled ? strrchr(name, '(') : NULL;
	const char *digits;

	if (bracket == NULL || bracket == name ||
		strncmp(bracket - 1, PART_MARK, strlen(PART_MARK)) != 0)
		return false;
	digits = bracket - 1 + strlen(PART_MARK);
	return *digits != ')' && strcmp(digits + strspn(digits, "0123456789"), ")") == 0;
}

/*
 * Return the name of the metric that a trigger belongs to, given its first argument.
 * It is empty, as for a missing argument, if that would take a part's name.
 */
const char *
part_trigger_metric(const char *argument, const char *trigger, Oid relid)
{
	int64 number;

	if (likely(!parts_enabled))
		return argument;
	if (argument[0] == '\0' || part_is_name(argument))
		return "";
	number = part_number(trigger);
	if (number != 0 && number == part_number(get_rel_name(relid)))
		return part_name(argument, number);
	return argument;
}
