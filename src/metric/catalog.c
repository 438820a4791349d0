/*-------------------------------------------------------------------------
 *
 * catalog.c
 *	  Our triggers, as pg_trigger has them.
 *
 * Nothing here locks a user's table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "metric/catalog.h"
#include "shared/settings.h"
#include "util/compat.h"

#define ROW_TRIGGER_TYPE                                                                           \
	(TRIGGER_TYPE_ROW | TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE)
#define DEFINITION_TRIGGER_TYPE (TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_TRUNCATE)

/* InvalidOid where the extension is not installed.  Only superusers write C. */
Oid
catalog_trigger_function(void)
{
	CatCList *list = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(TRIGGER_FUNCTION));
	Oid function = InvalidOid;

	for (int i = 0; i < list->n_members; i++)
	{
		Form_pg_proc proc = (Form_pg_proc) GETSTRUCT(&list->members[i]->tuple);

		if (proc->prolang == ClanguageId && proc->prorettype == TRIGGEROID && proc->pronargs == 0)
			function = proc->oid;
	}
	ReleaseSysCacheList(list);
	return function;
}

Oid
catalog_schema(void)
{
	return get_func_namespace(catalog_trigger_function());
}

static TriggerKind
classify_trigger(HeapTuple tuple, TupleDesc descriptor, const char *metric)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);

	if (metric[0] == '\0' || strlen(metric) > MAX_NAME_BYTES || OidIsValid(form->tgconstraint) ||
		!heap_attisnull(tuple, Anum_pg_trigger_tgqual, descriptor) ||
		!heap_attisnull(tuple, Anum_pg_trigger_tgoldtable, descriptor) ||
		!heap_attisnull(tuple, Anum_pg_trigger_tgnewtable, descriptor))
		return KIND_MALFORMED;
	if (form->tgtype == ROW_TRIGGER_TYPE && form->tgnargs == 1 && form->tgattr.dim1 == 0)
		return KIND_ROW;
	if (form->tgtype == DEFINITION_TRIGGER_TYPE && form->tgnargs == 2 &&
		form->tgattr.dim1 <= NUM_COLUMN_KINDS)
		return KIND_DEFINITION;
	return KIND_MALFORMED;
}

static TriggerRow *
read_trigger(HeapTuple tuple, TupleDesc descriptor)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);
	TriggerRow *row = palloc0(sizeof(TriggerRow));
	bool is_null;
	const char *arguments = VARDATA(
		DatumGetByteaPCopy(heap_getattr(tuple, Anum_pg_trigger_tgargs, descriptor, &is_null)));

	row->oid = form->oid;
	row->relid = form->tgrelid;
	row->parent = form->tgparentid;
	row->name = form->tgname;
	row->xmin = HeapTupleHeaderGetRawXmin(tuple->t_data);
	row->enabled = form->tgenabled;
	row->metric = form->tgnargs > 0 ? arguments : "";
	row->options = form->tgnargs > 1 ? arguments + strlen(arguments) + 1 : "";
	row->kind = classify_trigger(tuple, descriptor, row->metric);
	row->ncolumns = Min(form->tgattr.dim1, NUM_COLUMN_KINDS);
	memcpy(row->columns, form->tgattr.values, row->ncolumns * sizeof(AttrNumber));
	return row;
}

/* Copies of a catalog's rows that have "oid" in a column */
static List *
find_rows(Relation catalog, Oid index, AttrNumber column, Oid oid, bool own)
{
	List *rows = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(oid));
	scan =
		systable_beginscan(catalog, index, OidIsValid(index), own ? SnapshotSelf : NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		rows = lappend(rows, heap_copytuple(tuple));
	systable_endscan(scan);
	return rows;
}

static List *
find_committed_rows(Oid catalog_oid, Oid index, AttrNumber column, Oid oid)
{
	Relation catalog = table_open(catalog_oid, AccessShareLock);
	List *rows = find_rows(catalog, index, column, oid, false);

	table_close(catalog, AccessShareLock);
	return rows;
}

static List *
find_triggers(Oid index, AttrNumber column, Oid oid, bool own)
{
	Oid function = catalog_trigger_function();
	List *triggers = NIL;
	Relation catalog;
	List *rows;
	ListCell *cell;

	if (!OidIsValid(function))
		return NIL;
	catalog = table_open(TriggerRelationId, AccessShareLock);
	rows = find_rows(catalog, index, column, oid, own);
	foreach(cell, rows)
		if (((Form_pg_trigger) GETSTRUCT((HeapTuple) lfirst(cell)))->tgfoid == function)
			triggers = lappend(triggers, read_trigger(lfirst(cell), RelationGetDescr(catalog)));
	table_close(catalog, AccessShareLock);
	list_free_deep(rows);
	return triggers;
}

TriggerRow *
catalog_trigger(Oid oid, bool own)
{
	List *found = find_triggers(TriggerOidIndexId, Anum_pg_trigger_oid, oid, own);

	return found != NIL ? linitial(found) : NULL;
}

/* The trigger on the tracked table, given it or its clone on a partition */
TriggerRow *
catalog_root_trigger(Oid oid, bool own)
{
	TriggerRow *row = catalog_trigger(oid, own);

	while (row != NULL && OidIsValid(row->parent))
		row = catalog_trigger(row->parent, own);
	return row;
}

List *
catalog_table_triggers(Oid relid, bool own)
{
	return find_triggers(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, relid, own);
}

List *
catalog_all_triggers(void)
{
	return find_triggers(InvalidOid, Anum_pg_trigger_tgfoid, catalog_trigger_function(), false);
}

/* Among one table's triggers, the metric's own of that kind: not a clone. */
TriggerRow *
catalog_pick(List *triggers, const char *metric, TriggerKind kind)
{
	ListCell *cell;

	foreach(cell, triggers)
	{
		TriggerRow *row = lfirst(cell);

		if (row->kind == kind && !OidIsValid(row->parent) && strcmp(row->metric, metric) == 0)
			return row;
	}
	return NULL;
}

/* Qualified and quoted, for messages and for SQL */
char *
catalog_table_name(Oid relid)
{
	char *name = get_rel_name(relid);

	if (name == NULL)
		return psprintf("%u", relid);
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)), name);
}

/* Partitions and inheritance children, but for one being detached, which is noted */
List *
catalog_children(Oid relid, bool *detaching)
{
	List *rows = find_committed_rows(InheritsRelationId, InheritsParentIndexId,
									 Anum_pg_inherits_inhparent, relid);
	List *children = NIL;
	ListCell *cell;

	foreach(cell, rows)
	{
		Form_pg_inherits form = (Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell));

		if (!form->inhdetachpending)
			children = lappend_oid(children, form->inhrelid);
		else if (detaching != NULL)
			*detaching = true;
	}
	list_sort(children, list_oid_cmp);
	return children;
}

bool
catalog_is_detaching(Oid relid)
{
	List *rows = find_committed_rows(InheritsRelationId, InheritsRelidSeqnoIndexId,
									 Anum_pg_inherits_inhrelid, relid);

	return rows != NIL &&
		   ((Form_pg_inherits) GETSTRUCT((HeapTuple) linitial(rows)))->inhdetachpending;
}

bool
catalog_is_subscribed(Oid relid)
{
	return find_committed_rows(SubscriptionRelRelationId, SubscriptionRelSrrelidSrsubidIndexId,
							   Anum_pg_subscription_rel_srrelid, relid) != NIL;
}

/* Is this transaction filling a table's new heap?  Nobody else's is visible. */
bool
catalog_is_rewriting(void)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool found;

	ScanKeyInit(&key, Anum_pg_class_relrewrite, InvalidStrategy, F_OIDNE,
				ObjectIdGetDatum(InvalidOid));
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/* Held to the transaction's end by whoever gives a metric's name a meaning. */
void
catalog_lock_name(const char *metric)
{
	uint32 hash = hash_bytes((const unsigned char *) metric, (int) strlen(metric));

	LockDatabaseObject(TriggerRelationId, hash, NAME_LOCK_SUBID, ExclusiveLock);
}

void
catalog_report_malformed(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
		errmsg("trigger \"%s\" calls %s() in a way that is not supported", name, TRIGGER_FUNCTION),
		errhint("Define metrics with approx_rank_track(), which creates the triggers."));
}
