/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  One state of each board for each statement.
 *
 * A statement is known by its snapshot, so that a call behaves like a sub-select:
 * a STABLE function shares its caller's state, each statement of a VOLATILE one
 * has its own, and a cursor keeps its state between fetches.  Cursors that a STABLE
 * function opens have its caller's snapshot, so one statement can have several.
 *
 * Every statement gets its own copy of a snapshot, but addresses are reused and
 * contents may be equal.  So we stamp the copy.  A statement's state goes when its
 * snapshot's address is reused, or when nesting.c finds that it has ended.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "statement/rights.h"
#include "statement/statement.h"
#include "util/map.h"
#include "util/snapshot.h"

/* Beyond so many, as with that many open cursors, the least recent starts anew. */
#define MAX_STATEMENTS 1024

/* There is no end to the boards that do not exist, so only so many are kept. */
#define MAX_EMPTY_RANKINGS 10000

typedef struct Statement
{
	dlist_node link;
	Snapshot snapshot; /* only to compare: it may be gone */
	List *portals;	   /* likewise; the resource owners of those that have rows left to fetch */
	bool in_caller;	   /* the last of them ran inside a query that shares the snapshot */
	uint32 number;
	CommandId command;
	Snapshot fresh; /* its state, if the transaction's snapshot is too old for that */
	StatementMetric *metrics;
	MemoryContext context;
} Statement;

static dlist_head statements = DLIST_STATIC_INIT(statements);
static int statement_count;
static uint32 last_stamp;
static MemoryContext spare_context; /* empty, for the next statement */

static void
free_statement(Statement *statement)
{
	for (StatementMetric *metric = statement->metrics; metric != NULL; metric = metric->next)
	{
		ListCell *cell;

		for (Ranking *ranking = metric->rankings; ranking != NULL; ranking = ranking->next)
			ranking_release(ranking);
		foreach(cell, metric->later)
			snapshot_release(&((Viewpoint *) lfirst(cell))->snapshot);
	}
	snapshot_release(&statement->fresh);
	dlist_delete(&statement->link);
	statement_count--;
	ranking_epoch++;
	if (spare_context != NULL)
		MemoryContextDelete(statement->context);
	else
		MemoryContextReset(spare_context = statement->context);
}

/* Free a dropped portal's statement, unless another portal or a caller still needs it. */
static void
owner_released(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *unused)
{
	dlist_mutable_iter iterator;

	if (phase != RESOURCE_RELEASE_BEFORE_LOCKS)
		return;
	dlist_foreach_modify(iterator, &statements)
	{
		Statement *statement = dlist_container(Statement, link, iterator.cur);

		if (!list_member_ptr(statement->portals, CurrentResourceOwner))
			continue;
		statement->portals = list_delete_ptr(statement->portals, CurrentResourceOwner);
		if (statement->portals == NIL && !statement->in_caller)
			free_statement(statement);
	}
}

void
statement_install_callback(void)
{
	RegisterResourceReleaseCallback(owner_released, NULL);
}

static Statement *
new_statement(Snapshot snapshot)
{
	MemoryContext context = spare_context;
	Statement *statement;

	if (context == NULL)
		context = AllocSetContextCreate(TopMemoryContext, "approx_rank statement",
										ALLOCSET_DEFAULT_SIZES);
	spare_context = NULL;
	statement = MemoryContextAlloc(context, sizeof(Statement));
	if (statement_count == MAX_STATEMENTS)
		free_statement(dlist_tail_element(Statement, link, &statements));
	last_stamp = Max(last_stamp + 1, 1);
	compat_snapshot_stamp(snapshot) = last_stamp;
	*statement = (Statement){.snapshot = snapshot,
							 .number = last_stamp,
							 .command = snapshot->curcid,
							 .context = context};
	dlist_push_head(&statements, &statement->link);
	statement_count++;
	return statement;
}

/* Return the statement that runs with a snapshot, or NULL.  This frees one that has ended. */
static Statement *
find_statement(Snapshot snapshot)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &statements)
	{
		Statement *statement = dlist_container(Statement, link, iterator.cur);

		if (statement->snapshot != snapshot)
			continue;
		if (compat_snapshot_stamp(snapshot) == statement->number &&
			snapshot->curcid == statement->command)
		{
			dlist_move_head(&statements, &statement->link);
			return statement;
		}
		free_statement(statement);
		break;
	}
	return NULL;
}

/* Return the command id of the calling statement, or raise an error if it cannot read ranks. */
CommandId
statement_command(void)
{
	if (!ActiveSnapshotSet() || IsParallelWorker() ||
		GetActiveSnapshot()->snapshot_type != SNAPSHOT_MVCC)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("ranks cannot be read here"),
			errhint(
				"Read them from an ordinary statement, and mark a function that reads them PARALLEL RESTRICTED."));
	return GetActiveSnapshot()->curcid;
}

static Statement *
current_statement(void)
{
	Statement *statement;

	(void) statement_command();
	statement = find_statement(GetActiveSnapshot());
	return statement != NULL ? statement : new_statement(GetActiveSnapshot());
}

/*
 * Return the snapshot that a statement reads its metrics with.  That is its own,
 * unless that dates from the transaction's start: then all share a fresh one.
 */
static Snapshot
reading_snapshot(Statement *statement)
{
	if (!IsolationUsesXactSnapshot())
		return statement->snapshot;
	if (statement->fresh == NULL)
	{
		statement->fresh = snapshot_take();
		statement->fresh->curcid = statement->command;
	}
	return statement->fresh;
}

/*
 * Resolve a name for a statement, and check that it can be read.  NULL if there
 * is no such metric.
 */
static StatementMetric *
new_metric(Statement *statement, const char *name, bool checks_rights)
{
	StatementMetric *metric = MemoryContextAllocZero(statement->context, sizeof(StatementMetric));
	ResolvedMetric *resolved = &metric->resolved;

	if (!resolve_metric(MemoryContextStrdup(statement->context, name), resolved))
		return NULL;
	if (checks_rights)
		rights_check_read(resolved);
	resolved_check(resolved);
	if (resolved->nsources > 0)
		resolved->sources =
			memcpy(MemoryContextAlloc(statement->context, resolved->nsources * sizeof(Source)),
				   resolved->sources, resolved->nsources * sizeof(Source));
	metric->first = viewpoint_at(reading_snapshot(statement), true);

	/* The statement's own snapshot is older than resolve_metric()'s look at the WAL. */
	metric->first.queued = !resolved->standby && !IsolationUsesXactSnapshot();
	metric->viewpoint = &metric->first;
	metric->name_length = strlen(name);
	metric->allowed_user = checks_rights ? GetUserId() : InvalidOid;
	metric->context = statement->context;
	metric->next = statement->metrics;
	statement->metrics = metric;
	return metric;
}

/* Return a statement's view of a metric, if it has one already. */
static inline StatementMetric *
find_metric(const Statement *statement, const char *name)
{
	StatementMetric *metric = statement->metrics;

	while (metric != NULL && (metric->redefined || strcmp(metric->resolved.name, name) != 0))
		metric = metric->next;
	return metric;
}

/* Return the current statement's view of a metric's part, or NULL.  This checks no rights. */
StatementMetric *
statement_part(const char *name)
{
	Statement *statement = current_statement();
	StatementMetric *metric = find_metric(statement, name);

	if (metric == NULL)
		metric = new_metric(statement, name, false);
	return metric != NULL && metric->resolved.metric != NULL ? metric : NULL;
}

/* Have the statement look a metric up again, as it has been redefined. */
void
statement_forget(StatementMetric *metric)
{
	metric->redefined = true;
	ranking_epoch++;
}

/*
 * Return the current statement's view of a metric, or NULL if there is no such
 * metric.  Rights are checked for each user, as a SECURITY DEFINER function may
 * share the statement.
 */
StatementMetric *
statement_metric(const char *name, StatementStamp *stamp)
{
	Statement *statement = current_statement();
	StatementMetric *metric = find_metric(statement, name);

	if (metric == NULL && (metric = new_metric(statement, name, true)) == NULL)
		return NULL;
	if (metric->allowed_user != GetUserId())
	{
		rights_check_read(&metric->resolved);
		metric->allowed_user = GetUserId();
	}
	*stamp = (StatementStamp){.epoch = ranking_epoch,
							  .snapshot = statement->snapshot,
							  .number = statement->number,
							  .command = statement->command,
							  .user = GetUserId()};
	return metric;
}

static Ranking *
find_ranking(StatementMetric *metric, Label label)
{
	if (metric->by_label != NULL)
		return map_get(metric->by_label, 0, label);
	return metric->rankings != NULL && label_equal(metric->rankings->label, label)
			   ? metric->rankings
			   : NULL;
}

/* Return a board's state if the statement has one that is ready for ranks, or else NULL. */
Ranking *
statement_find_ranking(StatementMetric *metric, Label label)
{
	Ranking *ranking = find_ranking(metric, label);

	return ranking != NULL && ranking->ready_for != READ_NOTHING ? ranking : NULL;
}

/* Add an empty state of a board, with room for so many boards.  It hides any earlier one. */
Ranking *
statement_add_ranking(StatementMetric *metric, Label label, int nboards)
{
	Ranking *ranking = ranking_create(metric, label, nboards, metric->context);

	if (metric->rankings != NULL && metric->by_label == NULL)
	{
		Map *map = map_create(metric->context);

		map_put(map, 0, metric->rankings->label, metric->rankings);
		metric->by_label = map;
	}
	if (metric->by_label != NULL)
		map_put(metric->by_label, 0, label, ranking);
	ranking->next = metric->rankings;
	metric->rankings = ranking;
	return ranking;
}

/*
 * Return the statement's state of a board; a NULL label stands for one that no row
 * can have.  Return NULL if the metric has been redefined, and must be looked up again.
 */
Ranking *
statement_ranking(StatementMetric *metric, const Label *label, ReadPurpose purpose)
{
	Ranking *ranking = label != NULL ? find_ranking(metric, *label) : NULL;
	bool is_new = ranking == NULL;

	if (label == NULL)
		return ranking_create(metric, (Label){NULL, 0}, 0, CurrentMemoryContext);
	if (is_new)
		ranking = statement_add_ranking(metric, *label, metric->resolved.nsources + 1);
	ranking->answered = ranking->ready_for != READ_NOTHING;
	if (ranking->ready_for < purpose && !ranking_load(ranking, purpose))
	{
		statement_forget(metric);
		return NULL;
	}
	if (!is_new || ranking->entries > 0)
		return ranking;

	/* Past the limit, a new board that is empty is answered once and forgotten. */
	if (metric->empty_rankings < MAX_EMPTY_RANKINGS)
	{
		metric->empty_rankings++;
		return ranking;
	}
	metric->rankings = ranking->next;
	map_remove(metric->by_label, 0, ranking->label);
	ranking_release(ranking);
	pfree(ranking);
	return statement_ranking(metric, NULL, purpose);
}

/*
 * Note that a portal, known by its resource owner, has run the query with this snapshot.
 * The statement ends when none of its portals can be fetched from again.
 */
void
statement_ran(Snapshot snapshot, ResourceOwner portal, bool has_more)
{
	bool in_caller = compat_snapshot_is_shared(snapshot);
	Statement *statement = in_caller && !has_more ? NULL : find_statement(snapshot);

	if (statement == NULL)
		return;
	statement->in_caller = in_caller;
	if (has_more)
	{
		MemoryContext caller = MemoryContextSwitchTo(statement->context);

		statement->portals = list_append_unique_ptr(statement->portals, portal);
		MemoryContextSwitchTo(caller);
	}
	else if (statement->portals != NIL)
		statement->portals = list_delete_ptr(statement->portals, portal);
	if (statement->portals == NIL)
		free_statement(statement);
}

/*
 * Free all statements but those of open cursors, when no executor is running.  A STABLE
 * function that the planner evaluates runs queries with its caller's snapshot, so that
 * caller's statement stays too.
 */
void
statement_end_finished(void)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &statements)
	{
		Statement *statement = dlist_container(Statement, link, iterator.cur);

		if (statement->portals == NIL &&
			!(ActiveSnapshotSet() && statement->snapshot == GetActiveSnapshot() &&
			  compat_snapshot_is_shared(statement->snapshot)))
			free_statement(statement);
	}
}

void
statement_end_transaction(void)
{
	while (!dlist_is_empty(&statements))
		free_statement(dlist_head_element(Statement, link, &statements));
}
