/*-------------------------------------------------------------------------
 *
 * withdraw.c
 *	  Deleting this server's images of the metrics that no longer exist, or need none.
 *
 * The rows go in pieces, because a subscriber applies one transaction at a time,
 * and other metrics' images would wait behind a large one.  The head row goes in
 * the first piece, so that no reader takes the remaining boards for the whole.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "sources/own_rows.h"
#include "sources/source.h"
#include "sources/withdraw.h"

#define PIECE_PARTS 1000

/* The names whose rows are to be deleted, in TopMemoryContext */
static List *dropped;

/* Put a name last in line. */
static void
add_dropped(const char *name)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	dropped = lappend(dropped, pstrdup(name));
	MemoryContextSwitchTo(caller);
}

/* Is there a metric of this name whose rows are in its own table? */
static bool
has_boards(const char *name)
{
	const Metric *metric = metric_find(name);

	return metric != NULL && !metric->elsewhere;
}

/* Note an own row's metric if it is gone.  Rows come by name, and may have lost their head. */
static void
visit_row(const ImageRow *row, void *state)
{
	const char **previous = state;

	if (row->received || strcmp(row->metric, *previous) == 0)
		return;
	*previous = row->metric;
	if (!has_boards(row->metric))
		add_dropped(row->metric);
}

/* Find the names that have rows of this server, but no metric. */
void
withdraw_find_dropped(void)
{
	const char *previous = "";

	list_free_deep(dropped);
	dropped = NIL;
	store_visit(NULL, NULL, visit_row, (void *) &previous);
}

/* Return true if withdraw_piece() has more to do. */
bool
withdraw_is_pending(void)
{
	return dropped != NIL;
}

/* Delete some of this server's rows of a name, the head first, and count them.  They are locked. */
uint64
withdraw_rows(const char *name)
{
	SqlSession session;
	uint64 deleted;

	source_keep_inherited(name);
	session = store_begin_write();
	deleted = store_delete_own(name, PIECE_PARTS);
	sql_end(session);
	return deleted;
}

/* Delete some rows of the next name.  After an error, that name waits for the next search. */
void
withdraw_piece(void)
{
	char *name = pstrdup(linitial(dropped));

	pfree(linitial(dropped));
	dropped = list_delete_first(dropped);
	own_rows_lock(name);

	/* If the name is in use again, its publisher deletes what is left. */
	if (!has_boards(name) && withdraw_rows(name) >= PIECE_PARTS)
		add_dropped(name);
}
