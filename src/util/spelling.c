/*-------------------------------------------------------------------------
 *
 * spelling.c
 *	  Suggesting a name for a misspelt one.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/varlena.h"

#include "util/spelling.h"

/* A name is suggested for a misspelt one that is at most this many edits away. */
#define MAX_EDITS 3

/* Return the candidate that a name is most likely a misspelling of, or NULL. */
const char *
nearest_name(const char *name, List *candidates)
{
	const char *nearest = NULL;
	int fewest = Min(MAX_EDITS, (int) strlen(name) / 2) + 1;
	ListCell *cell;

	foreach(cell, candidates)
	{
		const char *candidate = lfirst(cell);
		int edits =
			pg_strcasecmp(name, candidate) == 0
				? 0
				: varstr_levenshtein_less_equal(name, (int) strlen(name), candidate,
												(int) strlen(candidate), 1, 1, 1, MAX_EDITS, true);

		if (edits < fewest)
		{
			nearest = candidate;
			fewest = edits;
		}
	}
	return nearest;
}
