/*-------------------------------------------------------------------------
 *
 * catalogs.c
 *	  What Citus's own tables say of a table and its shards.
 *
 * Columns are found by name, as their numbers are no part of Citus's interface.
 * Citus invalidates a table's relation cache entry whenever any of this changes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "nodes/value.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "citus/catalogs.h"
#include "metric/parts.h"
#include "util/snapshot.h"

/* pg_dist_partition.partmethod of a table that is distributed by hash */
#define METHOD_HASH 'h'

/* pg_dist_placement.shardstate of a placement that queries use */
#define PLACEMENT_ACTIVE 1

/* One of Citus's tables, and the index and column by which we search it */
typedef struct Lookup
{
	const char *table;
	const char *index; /* NULL to read all rows */
	const char *column;
	RegProcedure equals;
} Lookup;

static const Lookup tables = {"pg_dist_partition", "pg_dist_partition_logical_relid_index",
							  "logicalrelid", F_OIDEQ};
static const Lookup shards = {"pg_dist_shard", "pg_dist_shard_logical_relid_index", "logicalrelid",
							  F_OIDEQ};
static const Lookup shard_ids = {"pg_dist_shard", "pg_dist_shard_shardid_index", "shardid",
								 F_INT8EQ};
static const Lookup placements = {"pg_dist_placement", "pg_dist_placement_shardid_index", "shardid",
								  F_INT8EQ};
static const Lookup local_group = {"pg_dist_local_group"};

/* Copies of some rows of one of those tables */
typedef struct Rows
{
	Oid relid;
	TupleDesc descriptor;
	List *tuples;
} Rows;

/* Return the rows that have a value in the look-up's column.  A NULL snapshot is one of now. */
static Rows
find_rows(const Lookup *lookup, Datum value, Snapshot snapshot)
{
	Rows rows = {.relid = get_relname_relid(lookup->table, PG_CATALOG_NAMESPACE)};
	Oid index =
		lookup->index != NULL ? get_relname_relid(lookup->index, PG_CATALOG_NAMESPACE) : InvalidOid;
	Relation table = table_open(rows.relid, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	if (lookup->column != NULL)
		ScanKeyInit(&key, get_attnum(rows.relid, lookup->column), BTEqualStrategyNumber,
					lookup->equals, value);
	scan =
		systable_beginscan(table, index, OidIsValid(index), snapshot, lookup->column != NULL, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		rows.tuples = lappend(rows.tuples, heap_copytuple(tuple));
	systable_endscan(scan);
	rows.descriptor = CreateTupleDescCopy(RelationGetDescr(table));
	table_close(table, AccessShareLock);
	return rows;
}

/* Return a column of one of the rows, which must not be null. */
static Datum
read_column(const Rows *rows, int row, const char *column)
{
	AttrNumber number = get_attnum(rows->relid, column);
	bool is_null = true;
	Datum value = (Datum) 0;

	if (number > 0 && row < list_length(rows->tuples))
		value = heap_getattr((HeapTuple) list_nth(rows->tuples, row), number, rows->descriptor,
							 &is_null);
	if (is_null)
		elog(ERROR, "table %s of Citus has no value for \"%s\"", get_rel_name(rows->relid), column);
	return value;
}

/* Return the oid of one of Citus's SQL functions. */
static Oid
find_function(const char *name, int nargs, const Oid *types)
{
	return LookupFuncName(list_make2(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name))),
						  nargs, types, false);
}

/* Return a table that belongs to Citus's owner, or InvalidOid if this database has no Citus. */
Oid
catalogs_table(void)
{
	return get_relname_relid(tables.table, PG_CATALOG_NAMESPACE);
}

/* Has the extension citus been created in this database? */
bool
catalogs_exist(void)
{
	return OidIsValid(catalogs_table());
}

/* Does Citus keep this table's rows in shards? */
bool
catalogs_have_table(Oid relid)
{
	return catalogs_exist() && find_rows(&tables, ObjectIdGetDatum(relid), NULL).tuples != NIL;
}

/*
 * Is this table a shard that Citus knows?  Its function fails while Citus awaits ALTER
 * EXTENSION UPDATE, which must not fail a read of "scores_2030", so it is asked last.
 */
bool
catalogs_have_shard(Oid relid)
{
	int64 number = part_number(get_rel_name(relid));

	return number != 0 && catalogs_exist() &&
		   find_rows(&shard_ids, Int64GetDatum(number), NULL).tuples != NIL &&
		   DatumGetBool(
			   OidFunctionCall1(find_function("relation_is_a_known_shard", 1, (Oid[]){REGCLASSOID}),
								ObjectIdGetDatum(relid)));
}

/* Return the column by whose hash a table is distributed, or InvalidAttrNumber. */
AttrNumber
catalogs_hash_column(Oid relid)
{
	Rows rows = find_rows(&tables, ObjectIdGetDatum(relid), NULL);
	Datum name;

	if (rows.tuples == NIL || DatumGetChar(read_column(&rows, 0, "partmethod")) != METHOD_HASH)
		return InvalidAttrNumber;
	name =
		OidFunctionCall2(find_function("column_to_column_name", 2, (Oid[]){REGCLASSOID, TEXTOID}),
						 ObjectIdGetDatum(relid), read_column(&rows, 0, "partkey"));
	return get_attnum(relid, TextDatumGetCString(name));
}

/* Fill in where a shard is. */
static void
read_placements(Shard *shard, int32 own_group, Snapshot snapshot)
{
	Rows rows = find_rows(&placements, Int64GetDatum(shard->id), snapshot);

	for (int i = 0; i < list_length(rows.tuples); i++)
		if (DatumGetInt32(read_column(&rows, i, "shardstate")) == PLACEMENT_ACTIVE)
		{
			shard->group = DatumGetInt32(read_column(&rows, i, "groupid"));
			shard->is_local |= shard->group == own_group;
			shard->placements++;
		}
}

/* Return a table's Shards as of one moment, so that no split is seen in half. */
List *
catalogs_shards(Oid relid, bool hashed)
{
	Snapshot snapshot = snapshot_take();
	Rows group = find_rows(&local_group, (Datum) 0, snapshot);
	Rows rows = find_rows(&shards, ObjectIdGetDatum(relid), snapshot);
	int32 own_group = DatumGetInt32(read_column(&group, 0, "groupid"));
	List *found = NIL;

	for (int i = 0; i < list_length(rows.tuples); i++)
	{
		Shard *shard = palloc0(sizeof(Shard));

		shard->id = DatumGetInt64(read_column(&rows, i, "shardid"));
		if (hashed)
		{
			shard->least_hash =
				pg_strtoint32(TextDatumGetCString(read_column(&rows, i, "shardminvalue")));
			shard->greatest_hash =
				pg_strtoint32(TextDatumGetCString(read_column(&rows, i, "shardmaxvalue")));
		}
		read_placements(shard, own_group, snapshot);
		found = lappend(found, shard);
	}
	snapshot_release(&snapshot);
	return found;
}
