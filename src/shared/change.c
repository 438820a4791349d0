/*-------------------------------------------------------------------------
 *
 * change.c
 *	  Writing changes, and putting them in an order that a board can take.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/change.h"

void
change_write(Change *change, Label label, const BoardEntry *entry, bool adds)
{
	change->key = entry->key;
	change->id_number = entry->id.number;
	change->id_length = entry->id.length;
	change->label_length = label.length;
	change->adds = adds;
	if (label.length > 0)
		memcpy(change->bytes, label.bytes, label.length);
	if (entry->id.length > 0)
		memcpy(change->bytes + label.length, entry->id.bytes, entry->id.length);
}

/* Pointers to each change in a run */
const Change **
change_list(const void *run, Size length, Size *count)
{
	const Change *end = (const Change *) ((const char *) run + length);
	const Change **changes =
		(const Change **) palloc(length / offsetof(Change, bytes) * sizeof(Change *));

	*count = 0;
	for (const Change *change = run; change < end; change = change_next(change))
		changes[(*count)++] = change;
	return changes;
}

static int
compare_changes(const void *left, const void *right)
{
	const Change *a = *(const Change *const *) left;
	const Change *b = *(const Change *const *) right;
	BoardEntry a_entry;
	BoardEntry b_entry;
	int order;

	if (a->key != b->key)
		return a->key > b->key ? -1 : 1;
	a_entry = change_entry(a);
	b_entry = change_entry(b);
	order = board_entry_compare(&a_entry, &b_entry);
	return order != 0 ? order : label_compare(change_label(a), change_label(b));
}

/*
 * Drops the pairs that add and remove the same entry, and returns how many
 * changes are left.  Triggers can fire out of order, so only what is left is
 * sure to remove entries that exist.  Apply the removals first: additions
 * would push entries off a top list that is about to have room for them.
 */
Size
change_coalesce(const Change **changes, Size count)
{
	Size kept = 0;

	qsort((void *) changes, count, sizeof(const Change *), compare_changes);
	for (Size i = 0; i < count; i++)
	{
		if (kept > 0 && changes[kept - 1]->adds != changes[i]->adds &&
			compare_changes(&changes[kept - 1], &changes[i]) == 0)
			kept--;
		else
			changes[kept++] = changes[i];
	}
	return kept;
}
