/*-------------------------------------------------------------------------
 *
 * spare.c
 *	  Sparing an UPDATE the triggers that would find nothing to do.
 *
 * Most of a trigger's cost is the server's: queueing the event and fetching both
 * rows again.  The row trigger cannot say UPDATE OF, as a BEFORE trigger may set
 * the score, but when a statement starts we can see that the table has none.
 * What we change is the statement's own copy of the trigger descriptor.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/executor.h"

#include "table/spare.h"
#include "table/writer.h"

static ExecutorStart_hook_type previous_hook;

static bool
is_affected(const Writer *writer, const Bitmapset *updated)
{
	for (int role = 0; role < NUM_ROLES; role++)
		if (writer->columns[role] != InvalidAttrNumber &&
			bms_is_member(writer->columns[role] - FirstLowInvalidHeapAttributeNumber, updated))
			return true;
	return !writer->usable;
}

static bool
fires_after_update(const Trigger *trigger, int level)
{
	return TRIGGER_TYPE_MATCHES(trigger->tgtype, level, TRIGGER_TYPE_AFTER, TRIGGER_TYPE_UPDATE);
}

/* A trigger that has not fired in this backend yet is taken for someone else's. */
static void
spare_relation(ResultRelInfo *relation, EState *state)
{
	TriggerDesc *descriptor = relation->ri_TrigDesc;
	bool for_rows = descriptor->trig_update_before_row;
	bool for_statement = false;
	Oid our_function = InvalidOid;

	for (int i = 0; i < descriptor->numtriggers && !(for_rows && OidIsValid(our_function)); i++)
	{
		const Trigger *trigger = &descriptor->triggers[i];
		const Writer *writer;

		if (!fires_after_update(trigger, TRIGGER_TYPE_ROW))
			continue;
		writer = trigger->tgisinternal ? NULL : writer_find(trigger->tgoid);
		if (writer != NULL)
			our_function = trigger->tgfoid;
		for_rows = for_rows || writer == NULL ||
				   is_affected(writer, ExecGetAllUpdatedCols(relation, state));
	}
	if (!OidIsValid(our_function))
		return;

	/* The definition trigger has nothing to do on any UPDATE. */
	for (int i = 0; i < descriptor->numtriggers; i++)
		for_statement |= fires_after_update(&descriptor->triggers[i], TRIGGER_TYPE_STATEMENT) &&
						 descriptor->triggers[i].tgfoid != our_function;
	descriptor->trig_update_after_row = for_rows;
	descriptor->trig_update_after_statement = for_statement;
}

static void
start_executor(QueryDesc *query, int flags)
{
	ListCell *cell;

	if (previous_hook != NULL)
		previous_hook(query, flags);
	else
		standard_ExecutorStart(query, flags);

	if (query->operation != CMD_UPDATE)
		return;
	foreach(cell, query->estate->es_opened_result_relations)
	{
		ResultRelInfo *relation = lfirst(cell);

		if (relation->ri_TrigDesc != NULL && relation->ri_TrigDesc->trig_update_after_row)
			spare_relation(relation, query->estate);
	}
}

void
spare_install_hook(void)
{
	previous_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
