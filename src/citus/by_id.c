/*-------------------------------------------------------------------------
 *
 * by_id.c
 *	  An id's entry, rank, place and neighbours, from the shards.
 *
 * The shard that has the id finds the entry and counts its own entries before it, in
 * one state.  Then all others count theirs.  So a score that changes between the two
 * rounds cannot count against itself.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "citus/by_id.h"
#include "citus/images.h"
#include "citus/inquiry.h"

typedef enum Outcome
{
	OUTCOME_FOUND,
	OUTCOME_ABSENT,
	OUTCOME_TOO_NARROW, /* the shards were asked for too few entries */
	OUTCOME_MOVED		/* a shard has gone */
} Outcome;

/* Ask the shards that can have an id.  Give the best entry, and the errand that found it. */
static Outcome
find_entry(const Inquiry *inquiry, const Question *question, BoardEntry *best, Errand **finder)
{
	Target target = target_of_id(inquiry->target, question->entry.id);
	Errand *errands = transport_errands(target, question);

	if (!transport_send(target, errands, target.nshards, inquiry->try))
		return OUTCOME_MOVED;
	*finder = NULL;
	for (int i = 0; i < target.nshards; i++)
	{
		BoardEntry entry;

		if (errands[i].reply.len == 0)
			continue;
		entry = message_get_entry(&errands[i].reply);
		if (*finder == NULL || board_entry_compare(&entry, best) < 0)
		{
			*best = entry;
			*finder = &errands[i];
		}
	}
	return *finder != NULL ? OUTCOME_FOUND : OUTCOME_ABSENT;
}

/*
 * Read a span, asking each shard for so many entries before the id's and from it on.
 * With none before, only the window's place is filled in.
 */
static Outcome
read_span(const Inquiry *inquiry, BoardId id, Span span, int32 before, int32 after, Window *window)
{
	Question question = {.kind = ASK_AROUND,
						 .board = inquiry->board,
						 .entry.id = id,
						 .before = before,
						 .after = after};
	int count = inquiry->target.nshards;
	BoardEntry entry;
	Errand *finder;
	Outcome outcome = find_entry(inquiry, &question, &entry, &finder);
	const Slice *slices;
	int64 place = 0;
	int64 first;
	int64 end;

	if (outcome != OUTCOME_FOUND)
		return outcome;
	slices = inquiry_beside(inquiry, &entry, before, after, finder);
	if (slices == NULL)
		return OUTCOME_MOVED;
	for (int i = 0; i < count; i++)
		place += inquiry_before(&slices[i], &entry);
	*window = (Window){.before = place};
	if (before == 0)
		return OUTCOME_FOUND;
	pages_span_places(span, place, slices_entries(slices, count), &first, &end);
	return slices_merge(&inquiry->shape->spec, slices, count, first, end, window)
			   ? OUTCOME_FOUND
			   : OUTCOME_TOO_NARROW;
}

/*
 * Read a span with its entries: first from each shard's likely share, then from all
 * that it could have.
 */
static Outcome
read_entries(const Inquiry *inquiry, BoardId id, Span span, Window *window)
{
	int32 whole = span.before + span.after + 1;
	Outcome outcome = read_span(inquiry, id, span, inquiry_share(inquiry, span.before + 1),
								inquiry_share(inquiry, span.after + 1), window);

	if (outcome == OUTCOME_TOO_NARROW)
		outcome = read_span(inquiry, id, span, whole, whole, window);

	/* Only inside a write, where a board may lack rows that its table has, is that not enough. */
	if (outcome == OUTCOME_TOO_NARROW)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("a shard's board and table disagree while it is being written"),
				errhint("Read places after the statement that writes."));
	return outcome;
}

/* As pages_around(), but always counted.  For a lone place, the window has no entry. */
bool
shards_around(const Ranking *ranking, BoardId id, Span span, Window *window)
{
	bool only_place = span.counted && !span.fills && span.before == 0 && span.after == 0;
	Outcome outcome = OUTCOME_MOVED;

	for (int try = 0; outcome == OUTCOME_MOVED; try++)
	{
		Inquiry inquiry = inquiry_begin(ranking->metric, ranking->label, try);

		outcome = only_place ? read_span(&inquiry, id, span, 0, 1, window)
							 : read_entries(&inquiry, id, span, window);
	}
	return outcome == OUTCOME_FOUND;
}

/* One try at an id's rank */
static Outcome
read_rank(const Inquiry *inquiry, const Ranking *ranking, BoardId id, int64 *rank)
{
	Question question = {.kind = ASK_FIND, .board = inquiry->board, .entry.id = id};
	Window window = {0};
	BoardEntry entry;
	Errand *finder;
	Outcome outcome;

	if (inquiry->target.nshards > 1 && inquiry->shape->spec.exact)
	{
		outcome = read_entries(inquiry, id, (Span){0}, &window);
		*rank = window.better + 1;
		return outcome;
	}
	outcome = find_entry(inquiry, &question, &entry, &finder);
	if (outcome == OUTCOME_FOUND && inquiry->target.nshards == 1)
		*rank = pq_getmsgint64(&finder->reply);
	else if (outcome == OUTCOME_FOUND)
		*rank = ranking_rank_of(images_ranking(ranking->metric, ranking->label), &entry);
	return outcome;
}

/* Get the rank of an id's best entry, or return false if it has none. */
bool
shards_rank_of(const Ranking *ranking, BoardId id, int64 *rank)
{
	Outcome outcome = OUTCOME_MOVED;

	for (int try = 0; outcome == OUTCOME_MOVED; try++)
	{
		Inquiry inquiry = inquiry_begin(ranking->metric, ranking->label, try);

		outcome = read_rank(&inquiry, ranking, id, rank);
	}
	return outcome == OUTCOME_FOUND;
}
