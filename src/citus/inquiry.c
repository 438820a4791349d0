/*-------------------------------------------------------------------------
 *
 * inquiry.c
 *	  One try at reading a board from its shards.
 *
 * A try keeps to one list of shards, so that no entry counts twice or not at all while
 * shards move or split.  If one of them has gone, the whole read starts again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "utils/guc.h"

#include "citus/inquiry.h"
#include "util/sql.h"

/* A shard's share of some entries is seldom more than so many standard deviations over the mean. */
#define DEVIATIONS 4

/* Return a label as a question has it: as text that reads back the same under any DateStyle. */
const text *
inquiry_board(const LabelType *type, Label label)
{
	bool has_date = false;
	const text *board;
	int level;

	for (int i = 0; i < type->nfields; i++)
		has_date |= type->fields[i] == VALUE_DATE;
	if (!has_date)
		return type->kind != VALUE_NONE ? label_to_text(type, label) : NULL;
	level = NewGUCNestLevel();
	sql_set("DateStyle", "ISO");
	board = label_to_text(type, label);
	AtEOXact_GUC(false, level);
	return board;
}

/* Begin a try, counted from 0. */
Inquiry
inquiry_begin(const StatementMetric *metric, Label label, int try)
{
	const ResolvedMetric *resolved = &metric->resolved;
	Distribution *distribution = distribution_for_try(resolved->metric, try);

	distribution_check_ranks(distribution);
	return (Inquiry){.shape = &resolved->shape,
					 .target = target_of_board(distribution, label),
					 .board = inquiry_board(&resolved->label_type, label),
					 .try = try};
}

/* Return how many of so many consecutive entries one shard is likely to have at most. */
int32
inquiry_share(const Inquiry *inquiry, int64 entries)
{
	double mean = (double) entries / Max(inquiry->target.nshards, 1);

	return (int32) Min(entries, (int64) (mean + DEVIATIONS * (sqrt(mean) + 1)));
}

/* Read the slice that comes next in a reply. */
Slice
inquiry_read_slice(Errand *errand)
{
	Slice slice = {.entries = pq_getmsgint64(&errand->reply)};

	slice.window = message_get_window(&errand->reply);
	return slice;
}

/*
 * Return each shard's slice with so many entries before an entry and from it on, or NULL
 * if a shard has gone.  "known" may be an errand whose reply has its shard's slice next.
 */
Slice *
inquiry_beside(const Inquiry *inquiry, const BoardEntry *entry, int32 before, int32 after,
			   const Errand *known)
{
	Question question = {.kind = ASK_BESIDE,
						 .board = inquiry->board,
						 .entry = *entry,
						 .before = before,
						 .after = after};
	Target target = inquiry->target;
	Errand *errands = transport_errands(target, &question);
	Slice *slices = palloc(target.nshards * sizeof(Slice));
	int count = 0;

	for (int i = 0; i < target.nshards; i++)
		if (known == NULL || errands[i].shard != known->shard)
			errands[count++] = errands[i];
	if (!transport_send(target, errands, count, inquiry->try))
		return NULL;
	for (int i = 0; i < target.nshards; i++)
	{
		Errand errand = known != NULL && target.shards[i].id == known->shard ? *known : *errands++;

		slices[i] = inquiry_read_slice(&errand);
	}
	return slices;
}

/* Return how many of a shard's entries precede the one that its slice is beside. */
int64
inquiry_before(const Slice *slice, const BoardEntry *entry)
{
	const Window *window = &slice->window;
	int64 i = 0;

	while (i < window->count && board_entry_compare(&window->entries[i], entry) < 0)
		i++;
	return window->before + i;
}
