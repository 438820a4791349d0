/*-------------------------------------------------------------------------
 *
 * tables.h
 *	  Finding and locking the tables that hold a board's rows.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TABLES_H
#define APPROX_RANK_TABLES_H

#include "utils/snapshot.h"

#include "metric/indexes.h"
#include "metric/metric.h"
#include "metric/partitions.h"

/* The tracked table, or a partition of it at any depth */
typedef struct Table
{
	Oid relid;
	bool partitioned;
	AttrNumber columns[NUM_COLUMN_KINDS];
	IndexChoice indexes;
	bool one_board; /* its bounds admit no other board than the one asked for */
	double rows;	/* an estimate */

	/* What it was like when it was locked; see tables_match_snapshot() */
	bool cached;	/* nothing has happened to it since ... */
	Horizon loaded; /* ... these commits */
	Oid storage;
	Oid trigger;
	TransactionId trigger_xmin;
	Oid owner; /* if partitioned: see Pruning */
	Attachments attachments;
} Table;

typedef struct TableSet
{
	Metric *metric;		/* as it is under the locks */
	KnownValues known;	/* the board's fields, and perhaps an id */
	Snapshot as_of;		/* if given, the partitions are those that it sees ... */
	bool outdated;		/* ... unless that was not possible */
	List *leaves;		/* Table: those that hold rows */
	List *tables;		/* Table: all that were looked at */
	List *locked;		/* oids */
	uint32 pruned_by;	/* the kinds of column that ruled out other partitions */
	bool fanned_out;	/* at some level, no partition was ruled out */
	bool shared_leaf;	/* at some level, the partition takes other values too */
	bool splits_boards; /* the leaves may hold just a part of another board */
	uint64 detaching;	/* nonzero if a partition is left out as it is being detached */
	bool blocked;		/* a lock was not to be had without waiting */
	bool redefined;		/* the metric was, before its table was locked; that is also a problem */
	Problem problem;
} TableSet;

extern TableSet *tables_lock(Metric *metric, const Label *label, const BoardId *id, bool wait);
extern TableSet *tables_lock_if_free(Metric *metric, const Label *label);
extern TableSet *tables_lock_as_of(const TableSet *now, Snapshot snapshot);
extern void tables_lock_indexes(TableSet *set, bool wait);
extern void tables_unlock(TableSet *set);
extern bool tables_are_wanted(const TableSet *set);
extern void tables_relation_changed(Oid relid);
extern bool tables_known_before(const TableSet *set, Snapshot snapshot);
extern bool tables_match_snapshot(const TableSet *set, Snapshot snapshot);
extern bool tables_written_here(Oid relid);
extern bool tables_changed_here(const TableSet *tables, CommandId since);

#endif
