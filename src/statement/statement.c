/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  One state of each board for each statement.
 *
 * A statement is known by its snapshot, so that a call behaves like a sub-select:
 * a STABLE function shares its caller's state, each statement of a VOLATILE one
 * has its own, and a cursor keeps its state between fetches.
 *
 * Every statement gets its own copy of a snapshot, but addresses are reused and
 * contents may be equal.  So we stamp the copy.  A statement's state goes when its
 * portal is dropped, when its snapshot's address is reused, or with the transaction.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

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
	Snapshot snapshot;	 /* only to compare: it may be gone */
	ResourceOwner owner; /* likewise; of a portal that it does not outlive, or NULL */
	Reader reader;
	StatementMetric *metrics;
	MemoryContext context;
} Statement;

uint64 statement_epoch = 1;

static dlist_head statements = DLIST_STATIC_INIT(statements);
static int statement_count;
static uint32 last_stamp;
static MemoryContext spare_context; /* empty, for the next statement */

static void
free_statement(Statement *statement)
{
	for (StatementMetric *metric = statement->metrics; metric != NULL; metric = metric->next)
	{
		for (Ranking *ranking = metric->rankings; ranking != NULL; ranking = ranking->next)
			ranking_release(ranking);
		snapshot_release(&metric->moment.snapshot);
	}
	dlist_delete(&statement->link);
	statement_count--;
	statement_epoch++;
	if (spare_context != NULL)
		MemoryContextDelete(statement->context);
	else
		MemoryContextReset(spare_context = statement->context);
}

/* Free a dropped portal's statements, so that an idle transaction holds no snapshot of ours. */
static void
owner_released(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *unused)
{
	dlist_mutable_iter iterator;

	if (phase != RESOURCE_RELEASE_BEFORE_LOCKS)
		return;
	dlist_foreach_modify(iterator, &statements)
	{
		Statement *statement = dlist_container(Statement, link, iterator.cur);

		if (statement->owner == CurrentResourceOwner)
			free_statement(statement);
	}
}

void
statement_install_callback(void)
{
	RegisterResourceReleaseCallback(owner_released, NULL);
}

/* Return the running portal's owner.  NULL for a STABLE function's, whose caller goes on. */
static ResourceOwner
portal_owner(Snapshot snapshot)
{
	if (ActivePortal == NULL ||
		(ActivePortal->queryDesc != NULL && ActivePortal->queryDesc->snapshot == snapshot &&
		 compat_snapshot_is_shared(snapshot)))
		return NULL;
	return ActivePortal->resowner;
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
							 .owner = portal_owner(snapshot),
							 .reader = {last_stamp, snapshot->curcid},
							 .context = context};
	dlist_push_head(&statements, &statement->link);
	statement_count++;
	return statement;
}

static Statement *
current_statement(void)
{
	Snapshot snapshot;
	dlist_iter iterator;

	if (!ActiveSnapshotSet() || IsParallelWorker() ||
		GetActiveSnapshot()->snapshot_type != SNAPSHOT_MVCC)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("ranks cannot be read here"),
			errhint(
				"Read them from an ordinary statement, and mark a function that reads them PARALLEL RESTRICTED."));
	snapshot = GetActiveSnapshot();
	dlist_foreach(iterator, &statements)
	{
		Statement *statement = dlist_container(Statement, link, iterator.cur);

		if (statement->snapshot != snapshot)
			continue;
		if (compat_snapshot_stamp(snapshot) == statement->reader.statement &&
			snapshot->curcid == statement->reader.command)
		{
			dlist_move_head(&statements, &statement->link);
			return statement;
		}
		free_statement(statement);
		break;
	}
	return new_statement(snapshot);
}

Reader
statement_reader(void)
{
	return current_statement()->reader;
}

/*
 * Resolve a name for a statement, and check that it can be read.  NULL if there
 * is no such metric.
 */
static StatementMetric *
new_metric(Statement *statement, const char *name)
{
	StatementMetric *metric = MemoryContextAllocZero(statement->context, sizeof(StatementMetric));
	ResolvedMetric *resolved = &metric->resolved;

	if (!resolve_metric(MemoryContextStrdup(statement->context, name), resolved))
		return NULL;
	rights_check_read(resolved);
	resolved_check(resolved);
	if (resolved->nsources > 0)
		resolved->sources =
			memcpy(MemoryContextAlloc(statement->context, resolved->nsources * sizeof(Source)),
				   resolved->sources, resolved->nsources * sizeof(Source));
	metric->reader = statement->reader;
	metric->name_length = strlen(name);
	metric->allowed_user = GetUserId();
	metric->context = statement->context;
	metric->next = statement->metrics;
	statement->metrics = metric;
	return metric;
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
	StatementMetric *metric = statement->metrics;

	while (metric != NULL && strcmp(metric->resolved.name, name) != 0)
		metric = metric->next;
	if (metric == NULL && (metric = new_metric(statement, name)) == NULL)
		return NULL;
	if (metric->allowed_user != GetUserId())
	{
		rights_check_read(&metric->resolved);
		metric->allowed_user = GetUserId();
	}
	*stamp = (StatementStamp){statement_epoch, statement->snapshot, statement->reader, GetUserId()};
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

static Ranking *
add_ranking(StatementMetric *metric, Label label)
{
	Ranking *ranking = ranking_create(metric, label, metric->context);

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

/* Return the statement's state of a board.  NULL stands for one that no row can have. */
Ranking *
statement_ranking(StatementMetric *metric, const Label *label, ReadPurpose purpose)
{
	Ranking *ranking = label != NULL ? find_ranking(metric, *label) : NULL;

	if (label != NULL && ranking == NULL)
		ranking = add_ranking(metric, *label);
	if (ranking != NULL && !ranking->loaded)
	{
		/* An earlier try may have ended in an error that was caught. */
		ranking_release(ranking);
		ranking_load(ranking, purpose);
		if (ranking->entries == 0 && metric->empty_rankings == MAX_EMPTY_RANKINGS &&
			ranking == metric->rankings)
		{
			metric->rankings = ranking->next;
			map_remove(metric->by_label, 0, ranking->label);
			ranking_release(ranking);
			pfree(ranking);
			ranking = NULL;
		}
		else if (ranking->entries == 0)
			metric->empty_rankings = Min(metric->empty_rankings + 1, MAX_EMPTY_RANKINGS);
	}
	return ranking != NULL ? ranking
						   : ranking_create(metric, (Label){NULL, 0}, CurrentMemoryContext);
}

void
statement_end_transaction(void)
{
	while (!dlist_is_empty(&statements))
		free_statement(dlist_head_element(Statement, link, &statements));
}
