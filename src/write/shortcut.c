/*-------------------------------------------------------------------------
 *
 * shortcut.c
 *	  Sparing a statement the server's queue of trigger events.
 *
 * Most of a trigger's cost is the server's: it queues an event for each row, and
 * at the statement's end fetches the rows again.  So when a statement starts, we
 * adjust its own copy of the table's trigger descriptor:
 *
 * - Our row triggers get a WHEN condition that notes the change there and then,
 *   and says no.  Whenever it says yes instead, the trigger fires as usual.
 * - An UPDATE that cannot change an entry loses them altogether.  UPDATE OF could
 *   not do that, as it would miss a score that a BEFORE trigger sets.
 *
 * Nothing depends on this.  COPY, logical replication and rows routed to a
 * partition go the usual way.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "write/commit.h"
#include "write/shortcut.h"
#include "write/writer.h"

typedef struct Condition
{
	ExprState state;
	Relation table;
	Oid trigger;
} Condition;

static ExecutorStart_hook_type previous_hook;

/*
 * Once a function has begun a command of its own, it may be ranking between our
 * rows.  Noting each at once could then cost it a private build for each.
 */
static Datum
note_at_once(ExprState *state, ExprContext *context, bool *is_null)
{
	const Condition *condition = (const Condition *) state;
	Writer *writer = writer_get(condition->table, condition->trigger);
	CommandId command = context->ecxt_estate->es_output_cid;
	bool fires = !writer->usable || commit_has_staged || command != GetCurrentCommandId(false);

	if (!fires)
		writer_note_row(writer, command, context->ecxt_innertuple, context->ecxt_outertuple);
	*is_null = false;
	return BoolGetDatum(fires);
}

/* The server reads tgqual's text only to make the state that we supply. */
static void
add_condition(ResultRelInfo *relation, int index, EState *state)
{
	static char no_text[] = "";
	Trigger *trigger = &relation->ri_TrigDesc->triggers[index];
	Condition *condition = MemoryContextAlloc(state->es_query_cxt, sizeof(Condition));

	*condition = (Condition){{.flags = EEO_FLAG_IS_QUAL, .evalfunc = note_at_once},
							 relation->ri_RelationDesc,
							 trigger->tgoid};
	NodeSetTag(condition, T_ExprState);
	trigger->tgqual = no_text;
	relation->ri_TrigWhenExprs[index] = &condition->state;
}

static bool
is_affected(const Writer *writer, const Bitmapset *updated)
{
	for (int role = 0; role < NUM_COLUMN_KINDS; role++)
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

static bool
is_ours(const Trigger *trigger)
{
	return !trigger->tgisinternal && trigger->tgnargs == 1 && trigger->tgqual == NULL &&
		   trigger->tgfoid == catalog_trigger_function();
}

/* Until a trigger has had a row in this backend, we do not know its columns. */
static void
adjust_triggers(ResultRelInfo *relation, EState *state, bool is_update)
{
	TriggerDesc *descriptor = relation->ri_TrigDesc;
	bool for_rows = !is_update || descriptor->trig_update_before_row;
	bool for_statement = false;
	Oid our_function = InvalidOid;

	for (int i = 0; i < descriptor->numtriggers; i++)
	{
		const Trigger *trigger = &descriptor->triggers[i];
		const Writer *writer;

		if (!fires_after_update(trigger, TRIGGER_TYPE_ROW))
			continue;
		writer = trigger->tgisinternal ? NULL : writer_find(trigger->tgoid);
		for_rows = for_rows || writer == NULL ||
				   is_affected(writer, ExecGetAllUpdatedCols(relation, state));
		if (writer == NULL && !is_ours(trigger))
			continue;
		our_function = trigger->tgfoid;
		add_condition(relation, i, state);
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

	foreach(cell, query->estate->es_opened_result_relations)
	{
		ResultRelInfo *relation = lfirst(cell);

		if (relation->ri_TrigDesc != NULL && relation->ri_TrigDesc->trig_update_after_row &&
			relation->ri_RelationDesc->rd_rel->relkind == RELKIND_RELATION)
			adjust_triggers(relation, query->estate, query->operation == CMD_UPDATE);
	}
}

void
shortcut_install_hook(void)
{
	previous_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
