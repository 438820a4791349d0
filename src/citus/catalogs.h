/*-------------------------------------------------------------------------
 *
 * catalogs.h
 *	  What Citus's own tables say of a table and its shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_CATALOGS_H
#define APPROX_RANK_CITUS_CATALOGS_H

#include "access/attnum.h"
#include "nodes/pg_list.h"

/* One shard of a table */
typedef struct Shard
{
	int64 id;
	int32 least_hash; /* of the values that it holds, if the table is distributed by hash */
	int32 greatest_hash;
	int32 group; /* of a node that has it */
	int placements;
	bool is_local;

	/* Set by distribution.c */
	const char *part; /* the name of the metric on it */
	bool has_sample;
	Datum sample;				 /* a value of the distribution column that leads to it */
	const struct Shard *carrier; /* a shard with a sample on the same node, or NULL */
} Shard;

extern bool catalogs_exist(void);
extern Oid catalogs_table(void);
extern bool catalogs_have_table(Oid relid);
extern bool catalogs_have_shard(Oid relid);
extern AttrNumber catalogs_hash_column(Oid relid);
extern List *catalogs_shards(Oid relid, bool hashed);

#endif
