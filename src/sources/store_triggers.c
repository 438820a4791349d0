/*-------------------------------------------------------------------------
 *
 * store_triggers.c
 *	  Keeping other roles' triggers on our two tables from running as their owner.
 *
 * We write to approx_rank_images and approx_rank_attachments as their owner,
 * often from a background worker that is a superuser.  Indexes, constraints,
 * defaults, rules and policies are the owner's own.  Triggers are not: TRIGGER
 * lets a role add one or replace ours, and REFERENCES lets it add a foreign key,
 * whose actions fire the triggers of the role's own table.
 *
 * So we write under session_replication_role = replica, where only triggers
 * that the owner has enabled ALWAYS or REPLICA fire.  The others' WHEN clauses
 * are not evaluated, and nothing is queued for the commit.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "commands/trigger.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "metric/catalog.h"
#include "sources/store_triggers.h"
#include "util/sql.h"

#define RECEIVE_TRIGGER "receive"
#define RECEIVE_FUNCTION "approx_rank_receive"

/* Keep ordinary triggers and foreign keys' actions from firing, until sql_end(). */
void
store_triggers_suppress(void)
{
	set_config_option("session_replication_role", "replica", PGC_SUSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
}

/* Return true if the trigger runs only our code, or code of a role with the owner's rights. */
static bool
is_trusted(const Trigger *trigger, Oid table_owner)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(trigger->tgfoid));
	Form_pg_proc function;
	bool trusted;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", trigger->tgfoid);
	function = (Form_pg_proc) GETSTRUCT(tuple);
	trusted =
		trigger->tgqual == NULL && ((function->prolang == ClanguageId &&
									 strcmp(NameStr(function->proname), RECEIVE_FUNCTION) == 0) ||
									has_privs_of_role(function->proowner, table_owner));
	ReleaseSysCache(tuple);
	return trusted;
}

/*
 * Raise an error if writing to the table would still fire a trigger that is not
 * trusted.  Call it after store_triggers_suppress().  It keeps a lock that
 * stops the triggers from changing.
 */
void
store_triggers_check(Oid relid)
{
	Relation table = table_open(relid, RowExclusiveLock);
	/* A catalog look-up can rebuild the relcache entry, and free its triggers. */
	TriggerDesc *triggers = CopyTriggerDesc(table->trigdesc);

	Assert(SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA);
	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if ((trigger->tgenabled == TRIGGER_FIRES_ALWAYS ||
			 trigger->tgenabled == TRIGGER_FIRES_ON_REPLICA) &&
			!is_trusted(trigger, table->rd_rel->relowner))
			ereport(
				ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg(
					"trigger \"%s\" on table %s could run another role's code as the table's owner",
					trigger->tgname, catalog_table_name(relid)),
				errdetail(
					"It is enabled ALWAYS or REPLICA, and has a WHEN clause or a function of a role "
					"that lacks the owner's rights."),
				errhint("Drop the trigger, or use ALTER TABLE ... ENABLE TRIGGER on it."));
	}
	table_close(table, NoLock);
}

/*
 * Put back the table's "receive" trigger, unless it is as the extension made
 * it.  The caller is connected to SPI as the table's owner.
 *
 * A data-only restore leaves the trigger firing on ORIGIN, and so does CREATE
 * OR REPLACE TRIGGER.  Enabling it without replacing it could therefore hand
 * another role's function to a subscription's worker.
 */
void
store_triggers_restore(Oid relid)
{
	Relation table = table_open(relid, AccessShareLock);
	/* A catalog look-up can rebuild the relcache entry, and free its triggers. */
	TriggerDesc *triggers = CopyTriggerDesc(table->trigdesc);
	bool intact = false;

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (strcmp(trigger->tgname, RECEIVE_TRIGGER) == 0)
			intact = trigger->tgenabled == TRIGGER_FIRES_ALWAYS &&
					 is_trusted(trigger, table->rd_rel->relowner);
	}
	table_close(table, NoLock);
	if (intact)
		return;
	sql_write(
		psprintf(
			"CREATE OR REPLACE TRIGGER " RECEIVE_TRIGGER
			" BEFORE INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION %s()",
			catalog_table_name(relid),
			quote_qualified_identifier(get_namespace_name(catalog_schema()), RECEIVE_FUNCTION)),
		NULL);
	sql_write(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER " RECEIVE_TRIGGER,
					   catalog_table_name(relid)),
			  NULL);
}
