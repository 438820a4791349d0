/*-------------------------------------------------------------------------
 *
 * catalog.c
 *	  Our triggers, as pg_trigger has them.
 *
 * Nothing here locks a user's table.
 *
 * A table can have thousands of our triggers, and DDL asks about each.  So one trigger
 * is found through an index, by its oid or its usual name, and not among the table's.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "metric/catalog.h"
#include "metric/parts.h"
#include "shared/settings.h"
#include "util/compat.h"
#include "util/spelling.h"

#define ROW_TRIGGER_TYPE                                                                           \
	(TRIGGER_TYPE_ROW | TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE)
#define DEFINITION_TRIGGER_TYPE (TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_TRUNCATE)
#define ROW_DEFINITION_TRIGGER_TYPE (TRIGGER_TYPE_ROW | TRIGGER_TYPE_UPDATE)

/* The part of a metric's name that fits in a trigger's, beside prefix, hash, suffix and number */
#define NAME_BYTES_SHOWN 26

/* Which of our triggers a search is for.  A field that is zero matches any trigger. */
typedef struct TriggerSearch
{
	Oid oid;
	Oid relid;
	const char *name; /* needs "relid" */
	Oid parent;
	const char *metric; /* leaves out clones */
	bool own;			/* see the changes of the running command too */
} TriggerSearch;

/*
 * Return one of the extension's trigger functions, or InvalidOid if it is not
 * installed.  Only a superuser can create a C function, so the name can be trusted.
 */
static Oid
find_function(const char *name)
{
	CatCList *list = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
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

/* Return the oid of approx_rank_trigger(), or InvalidOid where the extension is not installed. */
Oid
catalog_trigger_function(void)
{
	return find_function(TRIGGER_FUNCTION);
}

/* Return the extension's schema. */
Oid
catalog_schema(void)
{
	return get_func_namespace(catalog_trigger_function());
}

/* Tell which of a metric's two triggers this is, by its events and arguments. */
static TriggerKind
classify_trigger(HeapTuple tuple, TupleDesc descriptor, const char *metric)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);

	if (metric[0] == '\0' || strlen(metric) > MAX_NAME_BYTES || OidIsValid(form->tgconstraint) ||
		!heap_attisnull(tuple, Anum_pg_trigger_tgoldtable, descriptor) ||
		!heap_attisnull(tuple, Anum_pg_trigger_tgnewtable, descriptor))
		return KIND_MALFORMED;
	if (form->tgtype == ROW_DEFINITION_TRIGGER_TYPE && form->tgnargs == 2 &&
		form->tgattr.dim1 > 0 && form->tgattr.dim1 <= NUM_COLUMN_KINDS)
		return KIND_DEFINITION;
	if (!heap_attisnull(tuple, Anum_pg_trigger_tgqual, descriptor))
		return KIND_MALFORMED;
	if (form->tgtype == ROW_TRIGGER_TYPE && form->tgnargs == 1 && form->tgattr.dim1 == 0)
		return KIND_ROW;

	/* The TRUNCATE event may be left out, as write/ has other ways to notice one. */
	if ((form->tgtype | TRIGGER_TYPE_TRUNCATE) == DEFINITION_TRIGGER_TYPE && form->tgnargs == 2 &&
		form->tgattr.dim1 <= NUM_COLUMN_KINDS)
		return KIND_DEFINITION;
	return KIND_MALFORMED;
}

/* Return a copy of a trigger's arguments, each of which ends with a zero byte. */
static bytea *
copy_arguments(HeapTuple tuple, TupleDesc descriptor)
{
	bool is_null;

	return DatumGetByteaPCopy(heap_getattr(tuple, Anum_pg_trigger_tgargs, descriptor, &is_null));
}

/* Return a copy of a trigger's WHEN clause, or NULL. */
static char *
copy_when(HeapTuple tuple, TupleDesc descriptor)
{
	bool is_null;
	Datum stored = heap_getattr(tuple, Anum_pg_trigger_tgqual, descriptor, &is_null);
	Snapshot snapshot;
	char *when;

	if (is_null)
		return NULL;

	/* Reading a long one from the TOAST table needs a snapshot, and a commit has none. */
	snapshot = RegisterSnapshot(GetCatalogSnapshot(TriggerRelationId));
	when = TextDatumGetCString(stored);
	UnregisterSnapshot(snapshot);
	return when;
}

/* Return a copy of what we need from a row of pg_trigger. */
static TriggerRow *
read_trigger(HeapTuple tuple, TupleDesc descriptor)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);
	TriggerRow *row = palloc0(sizeof(TriggerRow));
	const char *arguments = VARDATA(copy_arguments(tuple, descriptor));

	row->oid = form->oid;
	row->relid = form->tgrelid;
	row->parent = form->tgparentid;
	row->name = form->tgname;
	row->xmin = HeapTupleHeaderGetRawXmin(tuple->t_data);
	row->enabled = form->tgenabled;
	row->metric = form->tgnargs > 0
					  ? part_trigger_metric(arguments, NameStr(form->tgname), form->tgrelid)
					  : "";
	row->options = form->tgnargs > 1 ? arguments + strlen(arguments) + 1 : "";
	row->kind = classify_trigger(tuple, descriptor, row->metric);
	row->for_rows = TRIGGER_FOR_ROW(form->tgtype);
	row->for_truncate = TRIGGER_FOR_TRUNCATE(form->tgtype);
	row->when = row->kind == KIND_DEFINITION ? copy_when(tuple, descriptor) : NULL;
	row->ncolumns = Min(form->tgattr.dim1, NUM_COLUMN_KINDS);
	memcpy(row->columns, form->tgattr.values, row->ncolumns * sizeof(AttrNumber));
	return row;
}

/* Return copies of a catalog's rows that have "oid" in a column.  "index" may be InvalidOid. */
static List *
find_rows(Relation catalog, Oid index, AttrNumber column, Oid oid)
{
	List *rows = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(oid));
	scan = systable_beginscan(catalog, index, OidIsValid(index), NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		rows = lappend(rows, heap_copytuple(tuple));
	systable_endscan(scan);
	return rows;
}

/* The same for a catalog that is not open. */
static List *
find_visible_rows(Oid catalog_oid, Oid index, AttrNumber column, Oid oid)
{
	Relation catalog = table_open(catalog_oid, AccessShareLock);
	List *rows = find_rows(catalog, index, column, oid);

	table_close(catalog, AccessShareLock);
	return rows;
}

/* Begin a scan of pg_trigger, by the index that suits a search.  "keys" has room for two. */
static SysScanDesc
begin_search(Relation catalog, const TriggerSearch *search, ScanKey keys)
{
	Oid index = InvalidOid;
	int count = 0;

	if (OidIsValid(search->oid))
	{
		index = TriggerOidIndexId;
		ScanKeyInit(&keys[count++], Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(search->oid));
	}
	else if (OidIsValid(search->relid))
	{
		index = TriggerRelidNameIndexId;
		ScanKeyInit(&keys[count++], Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
					ObjectIdGetDatum(search->relid));
		if (search->name != NULL)
			ScanKeyInit(&keys[count++], Anum_pg_trigger_tgname, BTEqualStrategyNumber, F_NAMEEQ,
						CStringGetDatum(search->name));
	}
	return systable_beginscan(catalog, index, OidIsValid(index), search->own ? SnapshotSelf : NULL,
							  count, keys);
}

/* Does a trigger have the parent and the metric that a search asks for? */
static bool
matches_search(HeapTuple tuple, TupleDesc descriptor, const TriggerSearch *search)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);
	bytea *arguments;
	bool matches;

	if (OidIsValid(search->parent) && form->tgparentid != search->parent)
		return false;
	if (search->metric == NULL)
		return true;
	if (OidIsValid(form->tgparentid) || form->tgnargs == 0)
		return false;
	arguments = copy_arguments(tuple, descriptor);
	matches = strcmp(part_trigger_metric(VARDATA(arguments), NameStr(form->tgname), form->tgrelid),
					 search->metric) == 0;
	pfree(arguments);
	return matches;
}

/* Return the triggers of ours that a search is for, as TriggerRows.  No other takes memory. */
static List *
find_triggers(TriggerSearch search)
{
	Oid function = catalog_trigger_function();
	List *triggers = NIL;
	Relation catalog;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;

	if (!OidIsValid(function))
		return NIL;
	catalog = table_open(TriggerRelationId, AccessShareLock);
	scan = begin_search(catalog, &search, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
		if (((Form_pg_trigger) GETSTRUCT(tuple))->tgfoid == function &&
			matches_search(tuple, RelationGetDescr(catalog), &search))
			triggers = lappend(triggers, read_trigger(tuple, RelationGetDescr(catalog)));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return triggers;
}

/* Return the first trigger of one kind that a search finds, or NULL. */
static TriggerRow *
find_trigger_of_kind(TriggerSearch search, TriggerKind kind)
{
	List *triggers = find_triggers(search);
	ListCell *cell;

	foreach(cell, triggers)
		if (((TriggerRow *) lfirst(cell))->kind == kind)
			return lfirst(cell);
	return NULL;
}

/* The same, but look at the table's other triggers if the one with search.name will not do. */
static TriggerRow *
find_trigger_by_likely_name(TriggerSearch search, TriggerKind kind)
{
	TriggerRow *trigger = find_trigger_of_kind(search, kind);

	if (trigger != NULL)
		return trigger;
	search.name = NULL;
	return find_trigger_of_kind(search, kind);
}

/* Return the trigger with this oid, or NULL. */
TriggerRow *
catalog_trigger(Oid oid, bool own)
{
	List *found = OidIsValid(oid) ? find_triggers((TriggerSearch){.oid = oid, .own = own}) : NIL;

	return found != NIL ? linitial(found) : NULL;
}

/* Return the trigger on the tracked table, given it or its clone on a partition. */
TriggerRow *
catalog_root_trigger(Oid oid, bool own)
{
	TriggerRow *row = catalog_trigger(oid, own);

	while (row != NULL && OidIsValid(row->parent))
		row = catalog_trigger(row->parent, own);
	return row;
}

/* Return the name that approx_rank_track() gives a trigger, unless the table has it already. */
char *
catalog_usual_trigger_name(const char *metric, TriggerKind kind)
{
	int length = (int) strlen(metric);

	if (length > NAME_BYTES_SHOWN)
		metric = psprintf("%.*s_%08x", pg_mbcliplen(metric, length, NAME_BYTES_SHOWN), metric,
						  hash_bytes((const unsigned char *) metric, length));
	return psprintf("approx_rank_%s_%s", metric, kind == KIND_ROW ? "rows" : "definition");
}

/* Return a metric's trigger of one kind on a table, or NULL.  Clones do not count. */
TriggerRow *
catalog_metric_trigger(Oid relid, const char *metric, TriggerKind kind, bool own)
{
	TriggerSearch search = {.relid = relid,
							.name = catalog_usual_trigger_name(metric, kind),
							.metric = metric,
							.own = own};

	Assert(OidIsValid(relid));
	return find_trigger_by_likely_name(search, kind);
}

/* Return all of a metric's triggers on a table, also malformed ones, but no clones. */
List *
catalog_metric_triggers(Oid relid, const char *metric)
{
	Assert(OidIsValid(relid));
	return find_triggers((TriggerSearch){.relid = relid, .metric = metric});
}

/* Return a partition's clone of its parent's row trigger, or NULL. */
TriggerRow *
catalog_clone(Oid relid, Oid parent_trigger)
{
	const TriggerRow *parent = catalog_trigger(parent_trigger, false);
	TriggerSearch search = {.relid = relid,
							.name = parent != NULL ? NameStr(parent->name) : NULL,
							.parent = parent_trigger};

	Assert(OidIsValid(relid));
	return find_trigger_by_likely_name(search, KIND_ROW);
}

/* Return all of our triggers on a table.  Do not call this for each of them. */
List *
catalog_table_triggers(Oid relid, bool own)
{
	return OidIsValid(relid) ? find_triggers((TriggerSearch){.relid = relid, .own = own}) : NIL;
}

/* Return all of our triggers in this database. */
List *
catalog_all_triggers(void)
{
	return find_triggers((TriggerSearch){0});
}

/*
 * Return the value of tgenabled that an enabled trigger of ours should have, or zero if
 * it has that, is disabled or is someone else's.
 *
 * A row-level definition trigger only stores the definition, and should not fire.  The
 * others should fire ALWAYS, as should the row triggers on the extension's own tables.
 * Their TRUNCATE guard is meant to fire on ORIGIN only.  No trigger with a WHEN clause
 * is made to fire more, as that could run the code of any role that has TRIGGER.
 */
char
catalog_due_firing(Oid oid)
{
	List *rows = find_visible_rows(TriggerRelationId, TriggerOidIndexId, Anum_pg_trigger_oid, oid);
	Form_pg_trigger form;
	bool ours;

	if (rows == NIL)
		return 0;
	form = (Form_pg_trigger) GETSTRUCT((HeapTuple) linitial(rows));
	ours = form->tgfoid == catalog_trigger_function();
	if (form->tgenabled == TRIGGER_DISABLED)
		return 0;
	if (ours && form->tgtype == ROW_DEFINITION_TRIGGER_TYPE && form->tgnargs == 2)
		return TRIGGER_DISABLED;
	if (form->tgenabled == TRIGGER_FIRES_ALWAYS ||
		!heap_attisnull(linitial(rows), Anum_pg_trigger_tgqual, NULL))
		return 0;
	return ours || (TRIGGER_FOR_ROW(form->tgtype) &&
					form->tgfoid == find_function(RECEIVE_FUNCTION))
			   ? TRIGGER_FIRES_ALWAYS
			   : 0;
}

/*
 * Write a new version of a trigger's row, with this value of tgenabled, as ENABLE
 * TRIGGER does, and with a new WHEN clause if one is given.  The caller has locked the
 * table against writers, and increments the command counter before and after.
 */
void
catalog_update_trigger(Oid oid, char enabled, const char *when)
{
	Relation catalog = table_open(TriggerRelationId, RowExclusiveLock);
	List *rows = find_rows(catalog, TriggerOidIndexId, Anum_pg_trigger_oid, oid);
	HeapTuple tuple;
	Form_pg_trigger form;

	if (rows == NIL)
		elog(ERROR, "could not find tuple for trigger %u", oid);
	tuple = linitial(rows);
	if (when != NULL)
		tuple = heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1,
										  (int[]){Anum_pg_trigger_tgqual},
										  (Datum[]){CStringGetTextDatum(when)}, (bool[]){false});
	form = (Form_pg_trigger) GETSTRUCT(tuple);
	form->tgenabled = enabled;
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	InvokeObjectPostAlterHook(TriggerRelationId, oid, 0);
	CacheInvalidateRelcacheByRelid(form->tgrelid);
	table_close(catalog, RowExclusiveLock);
}

/* Take the TRUNCATE event from a trigger.  The caller's duties are as above. */
void
catalog_remove_truncate_event(Oid oid)
{
	Relation catalog = table_open(TriggerRelationId, RowExclusiveLock);
	List *rows = find_rows(catalog, TriggerOidIndexId, Anum_pg_trigger_oid, oid);
	HeapTuple tuple = rows != NIL ? linitial(rows) : NULL;

	/* It may have been dropped while the caller waited for its lock. */
	if (tuple != NULL)
	{
		Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);

		form->tgtype &= ~TRIGGER_TYPE_TRUNCATE;
		CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
		InvokeObjectPostAlterHook(TriggerRelationId, oid, 0);
		CacheInvalidateRelcacheByRelid(form->tgrelid);
	}
	table_close(catalog, RowExclusiveLock);
}

/* Return a table's name, qualified and quoted, for messages and for SQL. */
char *
catalog_table_name(Oid relid)
{
	char *name = get_rel_name(relid);

	if (name == NULL)
		return psprintf("%u", relid);
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)), name);
}

/* Return a column's number, or raise an error.  The caller has locked the relation. */
AttrNumber
catalog_column(Oid relid, const char *name)
{
	AttrNumber number = get_attnum(relid, name);
	List *names = NIL;
	const char *hint = "Name one of its columns exactly, without double quotes.";
	const char *nearest;
	Relation relation;

	if (number > 0)
		return number;
	relation = relation_open(relid, NoLock);
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
		if (!TupleDescAttr(RelationGetDescr(relation), i)->attisdropped)
			names = lappend(names, NameStr(TupleDescAttr(RelationGetDescr(relation), i)->attname));
	nearest = nearest_name(name, names);
	if (strpbrk(name, "=<>") != NULL || (nearest == NULL && strchr(name, ' ') != NULL))
		hint = "Name a column, not an expression.  For a condition, use approx_rank_define().";
	else if (nearest != NULL)
		hint = psprintf("Perhaps you meant \"%s\".", nearest);
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of relation \"%s\" does not exist", name,
				   RelationGetRelationName(relation)),
			errhint("%s", hint));
}

/*
 * Return a table's partitions or inheritance children, by oid.  One that is being
 * detached is left out, and sets *detaching if that is not NULL.
 */
List *
catalog_children(Oid relid, bool *detaching)
{
	List *rows = find_visible_rows(InheritsRelationId, InheritsParentIndexId,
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

/* Has DETACH PARTITION CONCURRENTLY begun on this partition, and not yet ended? */
bool
catalog_is_detaching(Oid relid)
{
	List *rows = find_visible_rows(InheritsRelationId, InheritsRelidSeqnoIndexId,
								   Anum_pg_inherits_inhrelid, relid);

	return rows != NIL &&
		   ((Form_pg_inherits) GETSTRUCT((HeapTuple) linitial(rows)))->inhdetachpending;
}

/* Does a subscription write to this table? */
bool
catalog_is_subscribed(Oid relid)
{
	return find_visible_rows(SubscriptionRelRelationId, SubscriptionRelSrrelidSrsubidIndexId,
							 Anum_pg_subscription_rel_srrelid, relid) != NIL;
}

/* Return the oids of the tables that were declared OF a composite type. */
List *
catalog_typed_tables(Oid type)
{
	List *rows = find_visible_rows(RelationRelationId, InvalidOid, Anum_pg_class_reloftype, type);
	List *tables = NIL;
	ListCell *cell;

	foreach(cell, rows)
		tables = lappend_oid(tables, ((Form_pg_class) GETSTRUCT((HeapTuple) lfirst(cell)))->oid);
	return tables;
}

/* Is this transaction rewriting a table?  Another transaction's new heap is not visible. */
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

/* Lock a metric's name to the transaction's end, before defining or removing it. */
void
catalog_lock_name(const char *metric)
{
	uint32 hash = hash_bytes((const unsigned char *) metric, (int) strlen(metric));

	LockDatabaseObject(TriggerRelationId, hash, NAME_LOCK_SUBID, ExclusiveLock);
}

/* Raise the error for a trigger that calls our function, but is neither kind of ours. */
void
catalog_report_malformed(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
		errmsg("trigger \"%s\" calls %s() in a way that is not supported", name, TRIGGER_FUNCTION),
		errhint("Define metrics with approx_rank_define(), which creates the triggers."));
}

/* Return the version of the extension's SQL objects here, or NULL if it is not installed. */
char *
catalog_extension_version(void)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	char *version = NULL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	bool is_null;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("approx_rank"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
		version = TextDatumGetCString(
			heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(catalog), &is_null));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return version;
}
