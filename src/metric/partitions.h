/*-------------------------------------------------------------------------
 *
 * partitions.h
 *	  Which partitions can hold a board, and which boards a partition can hold.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PARTITIONS_H
#define APPROX_RANK_PARTITIONS_H

#include "utils/relcache.h"

#include "metric/definition.h"
#include "shared/change.h"

/* The values that every wanted row has, by ColumnKind, in the columns' base types */
typedef struct KnownValues
{
	uint32 kinds; /* a bit for each that is known */
	Datum values[NUM_COLUMN_KINDS];
} KnownValues;

#define column_bit(kind) (1U << (kind))

/* A table's partitions as one snapshot sees them.  Those being detached are left out. */
typedef struct Attachments
{
	uint64 members;	 /* a hash of their oids, as in Pruning */
	uint64 versions; /* a hash that also changes when one is detached and attached again */
} Attachments;

typedef struct Pruning
{
	List *partitions; /* oids of those that can hold the rows */
	uint32 used;	  /* the kinds of column that decided */
	uint32 sole;	  /* those of which the partition holds no other value */
	bool whole_key;	  /* every column of the key decided */
	Oid owner;		  /* the one partition whose own bound names the rows, if there is one */
	uint64 members;	  /* a hash of the oids of all partitions */
	uint64 detaching; /* nonzero if one of them is left out as it is being detached */
	bool outdated;	  /* see partitions_prune_as_of() */
} Pruning;

extern Pruning partitions_prune(Relation table, const AttrNumber *columns,
								const KnownValues *known);
extern Pruning partitions_prune_as_of(Relation table, const AttrNumber *columns,
									  const KnownValues *known, Snapshot snapshot);
extern Attachments partitions_attachments(Oid relid, Snapshot snapshot);
extern List *partitions_invalidations(const Definition *definition, Oid parent, Oid partition,
									  RowsFate fate);

#endif
