/*-------------------------------------------------------------------------
 *
 * indexes.h
 *	  The indexes of a table that lead to a board's rows.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_INDEXES_H
#define APPROX_RANK_INDEXES_H

#include "access/stratnum.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

#include "metric/definition.h"

/* The board columns, the score, the tie-break and the id */
#define MAX_PATH_KEYS (MAX_BOARD_COLUMNS + 3)

typedef struct PathKey
{
	ColumnKind kind;
	bool descending;
	bool nulls_first;
	Oid collation;
	RegProcedure operators[BTMaxStrategyNumber]; /* by strategy number, less one */
} PathKey;

/* A B-tree, and the leading keys of it that we can use */
typedef struct IndexPath
{
	Oid oid; /* InvalidOid if there is none */
	int nkeys;
	int prefix; /* the first so many keys are board columns */
	int levels; /* the next so many are in list order, or its reverse */
	PathKey keys[MAX_PATH_KEYS];
	AttrNumber columns[NUM_COLUMN_KINDS]; /* where the index stores each; zero if it does not */
	bool omits_excluded;				  /* its predicate leaves out the excluded rows */
	bool meets_condition;				  /* and those that fail the condition */

	/* What decides which snapshots it serves; see index_serves() */
	TransactionId xmin; /* of its row in pg_index */
	bool check_xmin;
	TransactionId not_null_xmin; /* if it needs the exclude column's NOT NULL: who set that */
	CommandId not_null_command;	 /* and in which command, if it was this transaction */
} IndexPath;

typedef struct IndexChoice
{
	IndexPath by_board; /* leads with board columns */
	IndexPath by_score; /* has the score after any board columns, then perhaps tie-break and id */
	IndexPath by_id;	/* has the id among its leading board columns */
	bool transient;		/* an index was passed over that will be usable later */
} IndexChoice;

extern void indexes_choose(const Definition *definition, Relation table, const AttrNumber *columns,
						   IndexChoice *choice);
extern bool index_serves(const IndexPath *path, Snapshot snapshot);

#endif
