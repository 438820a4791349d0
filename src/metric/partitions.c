/*-------------------------------------------------------------------------
 *
 * partitions.c
 *	  Which partitions can hold a board, and which boards a partition can hold.
 *
 * Both answers may be too wide, never too narrow.  A partition key with an
 * expression is never loaded: that would evaluate its owner's functions with the
 * rights of a reader or of the worker.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "common/hashfn.h"
#include "nodes/parsenodes.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "metric/partitions.h"

/* Hash a partition.  The sum of such hashes stands for a set, in any order. */
static uint64
partition_hash(Oid partition)
{
	return hash_bytes_uint32_extended(partition, 0);
}

/* Hash a row of pg_inherits by the transaction that wrote it, and in ours by the command too. */
static uint64
attachment_hash(HeapTuple tuple)
{
	uint32 version[3] = {((Form_pg_inherits) GETSTRUCT(tuple))->inhrelid,
						 HeapTupleHeaderGetRawXmin(tuple->t_data)};

	if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data)))
		version[2] = HeapTupleHeaderGetCmin(tuple->t_data);
	return hash_bytes_extended((const unsigned char *) version, sizeof(version), 0);
}

/* A row of pg_inherits */
typedef struct Attachment
{
	Oid partition;
	uint64 version;
	bool detaching;
} Attachment;

/* List a table's Attachments as a snapshot sees them, or with NULL as they are now. */
static List *
list_attachments(Oid relid, Snapshot snapshot)
{
	Relation catalog = table_open(InheritsRelationId, AccessShareLock);
	List *attachments = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_inherits_inhparent, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(relid));
	scan = systable_beginscan(catalog, InheritsParentIndexId, true, snapshot, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_inherits row = (Form_pg_inherits) GETSTRUCT(tuple);
		Attachment *attachment = palloc(sizeof(Attachment));

		*attachment = (Attachment){.partition = row->inhrelid,
								   .version = attachment_hash(tuple),
								   .detaching = row->inhdetachpending};
		attachments = lappend(attachments, attachment);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return attachments;
}

/* Sum up a table's partitions as a snapshot sees them, or with NULL as they are now. */
Attachments
partitions_attachments(Oid relid, Snapshot snapshot)
{
	List *all = list_attachments(relid, snapshot);
	Attachments sums = {0};
	ListCell *cell;

	foreach(cell, all)
	{
		const Attachment *attachment = lfirst(cell);

		sums.members += attachment->detaching ? 0 : partition_hash(attachment->partition);
		sums.versions += attachment->detaching ? 0 : attachment->version;
	}
	list_free_deep(all);
	return sums;
}

/*
 * Does a partition key, with this operator family and collation, take two values
 * of a type for equal only if they are the same board?  bpchar_ops on a
 * varchar, for one, ignores trailing spaces.
 */
static bool
compares_as_labels(Oid type, Oid family, Oid collation)
{
	return family == lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf &&
		   (!OidIsValid(collation) || get_collation_isdeterministic(collation));
}

/* Is any part of a table's partition key an expression? */
static bool
has_key_expression(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(PARTRELID, ObjectIdGetDatum(relid));
	bool found;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for partition key of relation %u", relid);
	found = !heap_attisnull(tuple, Anum_pg_partitioned_table_partexprs, NULL);
	ReleaseSysCache(tuple);
	return found;
}

/* Collect the known values of the key's leading columns, and return how many there are. */
static int
key_values(PartitionKey key, const AttrNumber *columns, const KnownValues *known, Datum *values,
		   uint32 *used)
{
	int count = 0;

	for (bool found = true; found && count < key->partnatts; count += found)
	{
		found = false;
		for (int kind = NUM_COLUMN_KINDS - 1; kind >= 0 && !found; kind--)
			if ((known->kinds & column_bit(kind)) != 0 && columns[kind] == key->partattrs[count])
			{
				values[count] = known->values[kind];
				*used |= column_bit(kind);
				found = true;
			}
	}
	return count;
}

/* Add a partition by its index, or the default one for -1. */
static List *
add_partition(List *oids, PartitionDesc partitions, int index)
{
	if (index < 0)
		index = partitions->boundinfo->default_index;
	return index < 0 ? oids : list_append_unique_oid(oids, partitions->oids[index]);
}

/* Find a value's list partition.  *sole tells whether that can hold no other value. */
static List *
prune_list(PartitionKey key, PartitionDesc partitions, Datum value, bool *sole)
{
	PartitionBoundInfo bounds = partitions->boundinfo;
	bool equal = false;
	int at = partition_list_bsearch(key->partsupfunc, key->partcollation, bounds, value, &equal);
	int index = at >= 0 && equal ? bounds->indexes[at] : -1;

	*sole = index >= 0 && index != bounds->null_index &&
			compares_as_labels(key->parttypid[0], key->partopfamily[0], key->partcollation[0]);
	for (int i = 0; *sole && i < bounds->ndatums; i++)
		*sole = i == at || bounds->indexes[i] != index;
	return add_partition(NIL, partitions, index);
}

/* Find the range partitions for values of the key's first "count" columns. */
static List *
prune_range(PartitionKey key, PartitionDesc partitions, Datum *values, int count)
{
	PartitionBoundInfo bounds = partitions->boundinfo;
	List *oids = NIL;
	bool equal;

	if (count == key->partnatts)
		return add_partition(
			NIL, partitions,
			bounds->indexes[partition_range_datum_bsearch(key->partsupfunc, key->partcollation,
														  bounds, count, values, &equal) +
							1]);

	/* With part of the key, take each gap between two bounds that reaches the values. */
	for (int i = 0; i <= bounds->ndatums; i++)
	{
		int order =
			i == bounds->ndatums
				? 1
				: partition_rbound_datum_cmp(key->partsupfunc, key->partcollation,
											 bounds->datums[i], bounds->kind[i], values, count);

		if (order >= 0)
			oids = add_partition(oids, partitions, bounds->indexes[i]);
		if (order > 0)
			break;
	}

	/* A row with a NULL in the rest of the key is in the default partition, whatever the bounds. */
	return add_partition(oids, partitions, -1);
}

/* Find the hash partition for values of the whole key. */
static List *
prune_hash(PartitionKey key, PartitionDesc partitions, Datum *values)
{
	bool nulls[PARTITION_MAX_KEYS] = {0};
	uint64 hash = compute_partition_hash_value(key->partnatts, key->partsupfunc, key->partcollation,
											   values, nulls);

	return add_partition(NIL, partitions,
						 partitions->boundinfo->indexes[hash % partitions->boundinfo->nindexes]);
}

/* Find the partitions whose bounds admit the known values, with any that is being detached. */
static Pruning
prune_by_bounds(Relation table, PartitionDesc partitions, const AttrNumber *columns,
				const KnownValues *known)
{
	PartitionKey key = RelationGetPartitionKey(table);
	Datum values[PARTITION_MAX_KEYS];
	Pruning pruning = {0};
	int count = key_values(key, columns, known, values, &pruning.used);
	bool sole = false;

	if (count == 0 || partitions->nparts == 0 ||
		(key->strategy == PARTITION_STRATEGY_HASH && count < key->partnatts))
	{
		pruning.used = 0;
		for (int i = 0; i < partitions->nparts; i++)
			pruning.partitions = lappend_oid(pruning.partitions, partitions->oids[i]);
	}
	else if (key->strategy == PARTITION_STRATEGY_LIST)
		pruning.partitions = prune_list(key, partitions, values[0], &sole);
	else if (key->strategy == PARTITION_STRATEGY_RANGE)
		pruning.partitions = prune_range(key, partitions, values, count);
	else
		pruning.partitions = prune_hash(key, partitions, values);
	pruning.whole_key = pruning.used != 0 && count == key->partnatts;
	pruning.sole = sole ? pruning.used : 0;
	if (pruning.whole_key && pruning.partitions != NIL &&
		linitial_oid(pruning.partitions) != get_default_oid_from_partdesc(partitions))
		pruning.owner = linitial_oid(pruning.partitions);
	return pruning;
}

/*
 * Find the partitions of a locked table that can hold rows with the known
 * values.  "columns" are numbered as in that table.
 */
Pruning
partitions_prune(Relation table, const AttrNumber *columns, const KnownValues *known)
{
	PartitionDesc partitions;
	Pruning pruning = {0};
	List *attached;
	ListCell *cell;
	bool detaching = false;

	if (has_key_expression(RelationGetRelid(table)))
	{
		pruning.partitions = catalog_children(RelationGetRelid(table), &detaching);
		foreach(cell, pruning.partitions)
			pruning.members += partition_hash(lfirst_oid(cell));
		pruning.detaching = detaching ? pruning.members | 1 : 0;
		return pruning;
	}

	/* The relation cache keeps the descriptor for as long as the table is open. */
	partitions = RelationGetPartitionDesc(table, false);
	pruning = prune_by_bounds(table, partitions, columns, known);
	attached = partitions->detached_exist ? catalog_children(RelationGetRelid(table), NULL) : NIL;
	for (int i = 0; i < partitions->nparts; i++)
	{
		Oid oid = partitions->oids[i];

		if (!partitions->detached_exist || list_member_oid(attached, oid))
			pruning.members += partition_hash(oid);
		else if (list_member_oid(pruning.partitions, oid))
		{
			pruning.partitions = list_delete_oid(pruning.partitions, oid);
			pruning.detaching = partition_hash(oid) | 1;
			pruning.owner = InvalidOid;
		}
	}
	return pruning;
}

/* Is an earlier attachment still in force, although it may be on its way out? */
static bool
is_still_attached(const Attachment *earlier, List *now)
{
	ListCell *cell;

	foreach(cell, now)
	{
		const Attachment *attachment = lfirst(cell);

		if (attachment->partition == earlier->partition)
			return attachment->detaching || attachment->version == earlier->version;
	}
	return false;
}

/* Does a descriptor have each of these partitions? */
static bool
describes_all(PartitionDesc partitions, List *oids)
{
	int found = 0;

	for (int i = 0; i < partitions->nparts; i++)
		found += list_member_oid(oids, partitions->oids[i]);
	return found == list_length(oids);
}

/*
 * Like partitions_prune(), for an earlier snapshot.  A lock on the table keeps out
 * neither ATTACH PARTITION nor the first half of DETACH CONCURRENTLY.  The result is
 * "outdated" if a partition that the snapshot sees has gone altogether.
 */
Pruning
partitions_prune_as_of(Relation table, const AttrNumber *columns, const KnownValues *known,
					   Snapshot snapshot)
{
	List *then = list_attachments(RelationGetRelid(table), snapshot);
	List *now = list_attachments(RelationGetRelid(table), NULL);
	List *seen = NIL;
	Pruning pruning = {0};
	ListCell *cell;

	foreach(cell, then)
	{
		const Attachment *attachment = lfirst(cell);

		if (attachment->detaching)
			continue;
		if (!is_still_attached(attachment, now))
			return (Pruning){.outdated = true};
		seen = lappend_oid(seen, attachment->partition);
	}
	if (!has_key_expression(RelationGetRelid(table)))
	{
		PartitionDesc partitions = RelationGetPartitionDesc(table, false);
		Oid fallback = get_default_oid_from_partdesc(partitions);

		/*
		 * The bounds lack a partition whose invalidation is still on its way.  That matters
		 * only if the snapshot sees it: a later one must not move a statement on.
		 */
		if (!describes_all(partitions, seen))
			return (Pruning){.outdated = true};
		pruning = prune_by_bounds(table, partitions, columns, known);

		/* Before a partition came, the rows within its bound were in the default one. */
		if (list_difference_oid(pruning.partitions, seen) != NIL)
		{
			pruning.partitions = list_append_unique_oid(pruning.partitions, fallback);
			pruning.sole = 0;
		}
		seen = list_difference_oid(seen, list_difference_oid(seen, pruning.partitions));
	}
	pruning.partitions = seen;
	return pruning;
}

/*
 * Return the field of the label that a table's partition key begins with, if it
 * is compared as labels are; otherwise -1.
 */
static int
leading_field(const Definition *definition, Oid parent, int *key_columns)
{
	HeapTuple tuple = SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(parent));
	AttrNumber columns[NUM_COLUMN_KINDS];
	Form_pg_partitioned_table key;
	Oid opclass;
	Oid collation;
	bool is_null;

	if (!HeapTupleIsValid(tuple) || !definition_map_columns(definition, parent, columns))
		return -1;
	key = (Form_pg_partitioned_table) GETSTRUCT(tuple);
	*key_columns = key->partnatts;
	opclass = ((oidvector *) DatumGetPointer(SysCacheGetAttr(
				   PARTRELID, tuple, Anum_pg_partitioned_table_partclass, &is_null)))
				  ->values[0];
	collation = ((oidvector *) DatumGetPointer(SysCacheGetAttr(
					 PARTRELID, tuple, Anum_pg_partitioned_table_partcollation, &is_null)))
					->values[0];
	for (int field = 0; field < definition->label_type.nfields; field++)
		if (columns[COLUMN_BOARD + field] == key->partattrs.values[0] &&
			compares_as_labels(definition->types[COLUMN_BOARD + field], get_opclass_family(opclass),
							   collation))
			return field;
	return -1;
}

/* Return a partition's bound, or NULL if it is no partition any more. */
static PartitionBoundSpec *
partition_bound(Oid partition)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(partition));
	bool is_null = true;
	Datum bound = HeapTupleIsValid(tuple)
					  ? SysCacheGetAttr(RELOID, tuple, Anum_pg_class_relpartbound, &is_null)
					  : (Datum) 0;

	return is_null ? NULL : stringToNode(TextDatumGetCString(bound));
}

/* Return a record for each value of a list bound, which invalidates the boards that have it. */
static List *
list_invalidations(const Definition *definition, BoardRange range, List *values)
{
	const LabelType *type = &definition->label_type;
	List *changes = NIL;
	ListCell *cell;

	foreach(cell, values)
	{
		const Const *constant = lfirst(cell);
		LabelBuffer buffer;
		Label label;

		if (constant->constisnull)
			continue;
		label = value_to_label(
			type->fields[range.field],
			value_from_datum(definition->types[COLUMN_BOARD + range.field], constant->constvalue),
			&buffer);
		changes =
			lappend(changes, change_make_invalidation(REASON_TABLE_CHANGED,
													  type->nfields > 1 ? &range : NULL, &label));
	}
	return changes;
}

/* Return the first column of one end of a range bound, as a number. */
static int64
range_end(Oid type, List *datums, int64 if_unbounded)
{
	const PartitionRangeDatum *end = linitial(datums);

	if (end->kind != PARTITION_RANGE_DATUM_VALUE)
		return if_unbounded;
	return value_from_datum(type, castNode(Const, end->value)->constvalue).number;
}

/*
 * Return records that invalidate the boards that a partition of "parent" can
 * hold, or NIL if its bound does not narrow them down.
 */
List *
partitions_invalidations(const Definition *definition, Oid parent, Oid partition, RowsFate fate)
{
	const LabelType *type = &definition->label_type;
	int key_columns = 0;
	int field = leading_field(definition, parent, &key_columns);
	const PartitionBoundSpec *bound = field >= 0 ? partition_bound(partition) : NULL;
	BoardRange range;
	Oid column_type;

	if (bound == NULL || bound->is_default || bound->strategy == PARTITION_STRATEGY_HASH)
		return NIL;
	memset(&range, 0, sizeof(range));
	range.field = field;
	range.fate = fate;
	label_type_widths(type, range.widths);
	if (bound->strategy == PARTITION_STRATEGY_LIST)
		return list_invalidations(definition, range, bound->listdatums);
	if (type->fields[field] != VALUE_INT && type->fields[field] != VALUE_DATE &&
		!value_is_timestamp(type->fields[field]))
		return NIL;

	/* An upper bound is outside the partition, unless a later key column can be below it. */
	column_type = definition->types[COLUMN_BOARD + field];
	range.is_number = true;
	range.low = range_end(column_type, bound->lowerdatums, PG_INT64_MIN);
	range.high = range_end(column_type, bound->upperdatums, PG_INT64_MAX);
	if (key_columns == 1 && range.high > range.low &&
		((const PartitionRangeDatum *) linitial(bound->upperdatums))->kind ==
			PARTITION_RANGE_DATUM_VALUE)
		range.high--;
	return list_make1(change_make_invalidation(REASON_TABLE_CHANGED, &range, NULL));
}
