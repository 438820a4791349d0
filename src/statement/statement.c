/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  One state of each board for each statement.
 *
 * A statement is known by its snapshot, so that a call behaves like a
 * sub-select: a STABLE function shares its caller's state, each statement of a
 * VOLATILE one has its own, and a cursor keeps its state between fetches.
 *
 * Every statement gets its own copy of a snapshot, but addresses are reused and
 * contents may be equal.  So we stamp the copy, in speculativeToken, a field
 * that only dirty snapshots use.  Nobody tells us when a statement ends: its
 * state goes when its snapshot's address is reused, or with the transaction.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "api/arguments.h"
#include "statement/rights.h"
#include "statement/statement.h"
#include "util/map.h"

/* Beyond so many, as with that many open cursors, the least recent starts anew. */
#define MAX_STATEMENTS 1024

/* There is no end to the boards that do not exist, so only so many are kept. */
#define MAX_EMPTY_PINS 10000

typedef struct Statement
{
	dlist_node link;
	Snapshot snapshot; /* only to compare: it may be gone */
	Reader reader;
	Reading *readings;
	MemoryContext context;
} Statement;

typedef struct Pin
{
	Label label;
	bool loaded;
	Ranking *ranking;
	struct Pin *next;
} Pin;

uint64 statement_epoch = 1;

static dlist_head statements = DLIST_STATIC_INIT(statements);
static int statement_count;
static uint32 last_stamp;
static MemoryContext spare_context; /* empty, for the next statement */

static void
free_statement(Statement *statement)
{
	for (Reading *reading = statement->readings; reading != NULL; reading = reading->next)
		for (Pin *pin = reading->pins; pin != NULL; pin = pin->next)
			ranking_release(pin->ranking);
	dlist_delete(&statement->link);
	statement_count--;
	statement_epoch++;
	if (spare_context != NULL)
		MemoryContextDelete(statement->context);
	else
		MemoryContextReset(spare_context = statement->context);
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
	snapshot->speculativeToken = last_stamp;
	*statement = (Statement){
		.snapshot = snapshot, .reader = {last_stamp, snapshot->curcid}, .context = context};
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
		if (snapshot->speculativeToken == statement->reader.statement &&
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

static Reading *
new_reading(Statement *statement, const char *metric)
{
	Reading *reading = MemoryContextAllocZero(statement->context, sizeof(Reading));
	ResolvedMetric *resolved = &reading->resolved;

	argument_metric(MemoryContextStrdup(statement->context, metric), resolved);
	rights_check_read(resolved);
	resolved_check(resolved);
	if (resolved->nsources > 0)
		resolved->sources =
			memcpy(MemoryContextAlloc(statement->context, resolved->nsources * sizeof(Source)),
				   resolved->sources, resolved->nsources * sizeof(Source));
	reading->name_length = strlen(metric);
	reading->allowed_user = GetUserId();
	reading->statement = statement;
	reading->next = statement->readings;
	statement->readings = reading;
	return reading;
}

/* Checks the current user's rights: a SECURITY DEFINER call may share the statement. */
Reading *
statement_reading(const char *metric, Ticket *ticket)
{
	Statement *statement = current_statement();
	Reading *reading = statement->readings;

	while (reading != NULL && strcmp(reading->resolved.name, metric) != 0)
		reading = reading->next;
	if (reading == NULL)
		reading = new_reading(statement, metric);
	if (reading->allowed_user != GetUserId())
	{
		rights_check_read(&reading->resolved);
		reading->allowed_user = GetUserId();
	}
	*ticket = (Ticket){statement_epoch, statement->snapshot, statement->reader, GetUserId()};
	return reading;
}

static Pin *
find_pin(Reading *reading, Label label)
{
	if (reading->pins_by_label != NULL)
		return map_get(reading->pins_by_label, 0, label);
	return reading->pins != NULL && label_equal(reading->pins->label, label) ? reading->pins : NULL;
}

static Pin *
new_pin(Reading *reading, Label label)
{
	MemoryContext context = reading->statement->context;
	Pin *pin = MemoryContextAlloc(context, sizeof(Pin) + label.length);

	*pin = (Pin){{(const char *) (pin + 1), label.length},
				 false,
				 ranking_create(&reading->resolved, context),
				 reading->pins};
	if (label.length > 0)
		memcpy(pin + 1, label.bytes, label.length);
	if (reading->pins != NULL && reading->pins_by_label == NULL)
	{
		Map *map = map_create(context);

		map_put(map, 0, reading->pins->label, reading->pins);
		reading->pins_by_label = map;
	}
	if (reading->pins_by_label != NULL)
		map_put(reading->pins_by_label, 0, label, pin);
	reading->pins = pin;
	return pin;
}

static void
drop_newest_pin(Reading *reading)
{
	Pin *pin = reading->pins;

	reading->pins = pin->next;
	map_remove(reading->pins_by_label, 0, pin->label);
	ranking_release(pin->ranking);
	pfree(pin->ranking);
	pfree(pin);
}

/* The statement's state of a board.  NULL stands for one that no row can have. */
Ranking *
statement_ranking(Reading *reading, const Label *label)
{
	Pin *pin;

	if (label == NULL)
		return ranking_create(&reading->resolved, CurrentMemoryContext);
	pin = find_pin(reading, *label);
	if (pin == NULL)
		pin = new_pin(reading, *label);
	if (!pin->loaded)
	{
		/* An earlier try may have ended in an error that was caught. */
		ranking_release(pin->ranking);
		ranking_load(pin->ranking, &reading->resolved, pin->label, reading->statement->reader);
		pin->loaded = true;
		reading->empty_pins += pin->ranking->entries == 0;
	}
	if (reading->empty_pins <= MAX_EMPTY_PINS || pin != reading->pins || pin->ranking->entries > 0)
		return pin->ranking;
	reading->empty_pins--;
	drop_newest_pin(reading);
	return ranking_create(&reading->resolved, CurrentMemoryContext);
}

void
statement_end_transaction(void)
{
	while (!dlist_is_empty(&statements))
		free_statement(dlist_head_element(Statement, link, &statements));
}
