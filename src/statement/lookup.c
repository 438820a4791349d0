/*-------------------------------------------------------------------------
 *
 * lookup.c
 *	  Looking up many ids of one board with one scan.
 *
 * Opening and closing a scan costs almost as much as finding a row.  So from a
 * board's second look-up on, the scan stays open, as it would in a join.
 *
 * It belongs to the run of the executor that is under way, and to that run's
 * resource owner.  It is closed when the run ends, and before any other statement
 * begins, which may be DDL on the table.  After an error the owner releases it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "statement/lookup.h"
#include "table/search.h"

typedef enum LookupState
{
	LOOKUP_FIRST_MADE,
	LOOKUP_OPEN,
	LOOKUP_IMPOSSIBLE /* no one scan serves all ids */
} LookupState;

static struct
{
	ResourceOwner owner;	/* of the run that is under way, or NULL if there is none */
	const Ranking *ranking; /* of the last look-up, or NULL; only to compare, with "epoch" */
	uint64 epoch;
	LookupState state;
	RowScan scan;
	MemoryContext context;
} lookup;

/* Close the scan, if one is open. */
void
lookup_close(void)
{
	ResourceOwner caller = CurrentResourceOwner;
	bool open = lookup.ranking != NULL && lookup.state == LOOKUP_OPEN;

	lookup.ranking = NULL;
	if (!open)
		return;
	CurrentResourceOwner = lookup.owner;
	scan_end(&lookup.scan);
	CurrentResourceOwner = caller;
}

/*
 * Note that the server begins a run of the executor under a resource owner, or with
 * NULL any other part of a statement.  Return what lookup_leave() needs.
 */
ResourceOwner
lookup_enter(ResourceOwner owner)
{
	ResourceOwner outer = lookup.owner;

	lookup_close();
	lookup.owner = owner;
	return outer;
}

/* Note that it has ended: by an error, or after lookup_close(). */
void
lookup_leave(ResourceOwner outer)
{
	lookup.ranking = NULL;
	lookup.owner = outer;
}

/* Try to open the scan.  Locking the tables can give the ranking a later viewpoint. */
static void
open_scan(Ranking *ranking, BoardId id)
{
	const TableSet *tables;
	MemoryContext caller;

	if (lookup.context == NULL)
		lookup.context =
			AllocSetContextCreate(TopMemoryContext, "approx_rank look-up", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(lookup.context);
	caller = MemoryContextSwitchTo(lookup.context);
	lookup.state = LOOKUP_IMPOSSIBLE;
	tables = ranking_lock_tables(ranking, &id);
	if (tables != NULL && lookup.ranking == ranking && lookup.epoch == ranking_epoch &&
		search_begin_ids(&lookup.scan, tables, ranking->viewpoint->snapshot))
		lookup.state = LOOKUP_OPEN;
	MemoryContextSwitchTo(caller);
}

/*
 * Look for an id's best entry in a ranking's table, as search_by_id() does, and set
 * *found.  Return false if the caller has to do that itself.
 */
bool
lookup_repeated(Ranking *ranking, BoardId id, bool *found, BoardEntry *entry)
{
	/* An error inside a subtransaction could leave the scan half moved, with the run going on. */
	if (lookup.owner == NULL || lookup.owner != CurrentResourceOwner)
		return false;
	if (lookup.ranking != ranking || lookup.epoch != ranking_epoch)
	{
		lookup_close();
		lookup.ranking = ranking;
		lookup.epoch = ranking_epoch;
		lookup.state = LOOKUP_FIRST_MADE;
		return false;
	}
	if (lookup.state == LOOKUP_FIRST_MADE)
		open_scan(ranking, id);
	if (lookup.state != LOOKUP_OPEN)
		return false;
	*found = search_next_id(&lookup.scan, ranking->label, id, entry);
	return true;
}
