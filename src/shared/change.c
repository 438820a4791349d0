/*-------------------------------------------------------------------------
 *
 * change.c
 *	  Writing changes, and putting them in an order that a board can take.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"

#include "shared/change.h"

/* Fill in a record of change_size_for() bytes. */
void
change_write(Change *change, ChangeKind kind, Label label, const BoardEntry *entry)
{
	char *next = change->bytes;

	change->key = entry->key;
	change->id_number = entry->id.number;
	change->id_length = entry->id.length;
	change->kind = kind;
	change->label_length = label.length;
	change->tie = entry->tie.is_null ? TIE_NULL : TIE_ZERO;
	if (entry->tie.value != 0)
	{
		change->tie = TIE_STORED;
		memcpy(next, &entry->tie.value, sizeof(uint64));
		next += sizeof(uint64);
	}
	if (entry->id.length > 0)
		memcpy(next, entry->id.bytes, entry->id.length);
	if (label.length > 0)
		memcpy(next + entry->id.length, label.bytes, label.length);
}

/*
 * Allocate a record that invalidates a range of boards if "range" is given,
 * else the one board if "label" is given, else all boards.
 */
Change *
change_make_invalidation(BuildReason reason, const BoardRange *range, const Label *label)
{
	BoardEntry entry = {reason,
						{GetCurrentStatementStartTimestamp(), (const char *) range,
						 range != NULL ? sizeof(BoardRange) : 0}};
	Label bytes = label != NULL ? *label : (Label){NULL, 0};
	Change *change = palloc0(change_size_for(bytes, &entry));
	ChangeKind kind = label != NULL ? CHANGE_INVALIDATE_BOARD : CHANGE_INVALIDATE_ALL;

	change_write(change, range != NULL ? CHANGE_INVALIDATE_RANGE : kind, bytes, &entry);
	return change;
}

BoardRange
change_range(const Change *change)
{
	BoardRange range;

	Assert(change->kind == CHANGE_INVALIDATE_RANGE);
	memcpy(&range, change_id_bytes(change), sizeof(range));
	return range;
}

/* Return true if a record changes or invalidates the board with this label. */
bool
change_concerns(const Change *change, Label label)
{
	BoardRange range;
	int64 number;

	if (change->kind == CHANGE_INVALIDATE_ALL)
		return true;
	if (change->kind != CHANGE_INVALIDATE_RANGE)
		return label_equal(change_label(change), label);
	range = change_range(change);
	label = label_field_bytes(range.widths, label, range.field);
	if (!range.is_number)
		return label_equal(change_label(change), label);
	number = label_field_number(label);
	return number >= range.low && number <= range.high;
}

/*
 * Append one board's changes among a commit's records, or their opposites, to
 * "collected", which may start as zeroes.  Return false if the commit invalidates
 * the board, as each change of a "suspect" one does.
 */
bool
change_collect(const void *records, Size length, bool suspect, Label label, bool opposite,
			   StringInfo collected)
{
	const Change *end = (const Change *) ((const char *) records + length);

	for (const Change *change = records; change < end; change = change_next(change))
	{
		int offset = collected->len;

		if (!change_concerns(change, label))
			continue;
		if (suspect || change_invalidates(change))
			return false;
		if (collected->data == NULL)
			initStringInfo(collected);
		appendBinaryStringInfoNT(collected, (const char *) change, (int) change_size(change));
		if (opposite)
			((Change *) (collected->data + offset))->kind =
				change->kind == CHANGE_ADD ? CHANGE_REMOVE : CHANGE_ADD;
	}
	return true;
}

/* Return pointers to each record in a sequence. */
const Change **
change_list(const void *records, Size length, Size *count)
{
	const Change *end = (const Change *) ((const char *) records + length);
	const Change **changes =
		(const Change **) palloc(length / offsetof(Change, bytes) * sizeof(Change *));

	*count = 0;
	for (const Change *change = records; change < end; change = change_next(change))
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
 * Drop the pairs that add and remove the same entry, put the removals first,
 * and return how many changes are left.  What is left removes only entries that
 * exist, in whatever order the triggers fired.  Removals go first because
 * additions would push entries off a top list that is about to have room.
 */
Size
change_coalesce(const Change **changes, Size count)
{
	const Change **additions;
	Size kept = 0;
	Size removals = 0;

	qsort((void *) changes, count, sizeof(const Change *), compare_changes);
	for (Size i = 0; i < count; i++)
	{
		if (kept > 0 && changes[kept - 1]->kind != changes[i]->kind &&
			compare_changes(&changes[kept - 1], &changes[i]) == 0)
			kept--;
		else
			changes[kept++] = changes[i];
	}

	additions = (const Change **) palloc(kept * sizeof(const Change *));
	for (Size i = 0; i < kept; i++)
	{
		if (changes[i]->kind == CHANGE_ADD)
			additions[i - removals] = changes[i];
		else
			changes[removals++] = changes[i];
	}
	memcpy((void *) (changes + removals), (void *) additions,
		   (kept - removals) * sizeof(const Change *));
	pfree((void *) additions);
	return kept;
}
