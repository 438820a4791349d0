/*-------------------------------------------------------------------------
 *
 * leftovers.c
 *	  Giving up a table's own boards when it is distributed.
 *
 * Nothing reads them any more, but they take memory, and other servers may count their
 * images.  So the commit invalidates them, and the builder then frees and withdraws them.
 * The sign is the internal trigger that Citus puts on a table once its catalogs list that.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "citus/catalogs.h"
#include "citus/leftovers.h"
#include "write/ddl.h"

static object_access_hook_type previous_hook;

/* Return the table of a trigger that the running command has made, if that is for TRUNCATE. */
static Oid
table_of_truncate_trigger(Oid trigger)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	Oid relid = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(trigger));
	scan = systable_beginscan(catalog, TriggerOidIndexId, true, SnapshotSelf, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple) &&
		TRIGGER_FOR_TRUNCATE(((Form_pg_trigger) GETSTRUCT(tuple))->tgtype))
		relid = ((Form_pg_trigger) GETSTRUCT(tuple))->tgrelid;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relid;
}

/* The object access hook */
static void
object_accessed(ObjectAccessType access, Oid class, Oid object, int subobject, void *argument)
{
	Oid relid;

	if (previous_hook != NULL)
		previous_hook(access, class, object, subobject, argument);
	if (access != OAT_POST_CREATE || class != TriggerRelationId ||
		!((const ObjectAccessPostCreate *) argument)->is_internal)
		return;
	relid = table_of_truncate_trigger(object);
	if (OidIsValid(relid) && catalogs_have_table(relid))
		ddl_invalidate_table(relid, ROWS_COME);
}

/* Install the hook, at server start. */
void
leftovers_install_hook(void)
{
	previous_hook = object_access_hook;
	object_access_hook = object_accessed;
}
