/*-------------------------------------------------------------------------
 *
 * receive.c
 *	  The trigger on the extension's own tables.
 *
 * Shards subscribe to each other, and PostgreSQL sends on whatever it applies.
 * A row is marked as received when it arrives, and a row that arrives marked is
 * dropped: so each server hears of a board from its source alone, and no change
 * goes round for ever.  A row's key includes its time of creation, so a DELETE
 * that was passed on late cannot hit its successor.
 *
 * A standby that was made a subscriber has inherited its old primary's rows,
 * unmarked.  The first change that arrives for one of them marks them all.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "replication/logicalworker.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/rel.h"

#include "sources/receive.h"
#include "sources/source.h"
#include "util/sql.h"

/*
 * Make pg_dump include the received images and the attachments. The server
 * allows this only in an extension's script, so pretend to be in ours.
 */
static void
mark_for_dumps(Oid extension)
{
	Oid images = store_table(STORE_IMAGES);
	Oid attachments = store_table(STORE_ATTACHMENTS);

	creating_extension = true;
	CurrentExtensionObject = extension;
	PG_TRY();
	{
		DirectFunctionCall2(pg_extension_config_dump, ObjectIdGetDatum(images),
							CStringGetTextDatum("WHERE received"));
		CommandCounterIncrement();
		DirectFunctionCall2(pg_extension_config_dump, ObjectIdGetDatum(attachments),
							CStringGetTextDatum(""));
		CommandCounterIncrement();
	}
	PG_FINALLY();
	{
		creating_extension = false;
		CurrentExtensionObject = InvalidOid;
	}
	PG_END_TRY();
}

static bool
is_marked_for_dumps(void)
{
	return sql_write(
			   "SELECT FROM pg_extension WHERE extname = 'approx_rank' AND extconfig IS NOT NULL",
			   NULL) > 0;
}

/*
 * Mark the tables for dumping, unless that is done. pg_dump needs SELECT on
 * every marked table, and these hold all metrics' scores. So they are marked
 * only when they first have something to keep; until then a database's owner can
 * dump it.
 */
static void
include_in_dumps(Oid relid)
{
	SqlSession session = sql_begin_as_owner(relid);

	if (!creating_extension && !is_marked_for_dumps())
	{
		Oid extension = get_extension_oid("approx_rank", false);

		LockDatabaseObject(ExtensionRelationId, extension, 1, ExclusiveLock);
		mark_for_dumps(extension);
	}
	sql_end(session);
}

typedef struct ReceivedRow
{
	ImageRow row;
	List *older;	/* ImageRow: earlier rows of the same source and board */
	bool inherited; /* one of them is not marked as received yet */
} ReceivedRow;

/* Is this an unmarked row of another server, given that a subscription has a change to it? */
static bool
is_inherited(const ImageRow *row)
{
	return !row->received && strcmp(row->source, source_own_name()) != 0;
}

/* Collect the rows that were received or inherited from the same source. */
static void
find_older(const ImageRow *row, void *state)
{
	ReceivedRow *received = state;
	ImageRow *older;

	if (strcmp(row->source, received->row.source) != 0 || !(row->received || is_inherited(row)))
		return;
	older = memcpy(palloc(sizeof(ImageRow)), row, sizeof(ImageRow));
	older->received = true;
	received->older = lappend(received->older, older);
	received->inherited |= !row->received;
}

/*
 * Make way for an arriving row, since a new subscription copies rows that are
 * here already. Return true if a row with the same key was updated in its place,
 * so that it must not be inserted.
 */
static bool
replace_older(ReceivedRow *received)
{
	bool updated = false;
	SqlSession session;
	ListCell *cell;

	store_visit(received->row.metric, &received->row.part, find_older, received);
	if (received->older == NIL)
		return false;
	session = store_begin_write();
	if (received->inherited)
		store_disown(received->row.metric, received->row.source);
	Assert(!received->row.received);
	received->row.received = true;
	foreach(cell, received->older)
	{
		if (((ImageRow *) lfirst(cell))->created_at != received->row.created_at)
			store_delete(lfirst(cell));
		else
		{
			store_update(&received->row);
			updated = true;
		}
	}
	sql_end(session);
	return updated;
}

/* Mark a source's inherited rows as received, and make an arriving UPDATE or DELETE of one. */
static void
change_inherited(const TriggerData *event, ImageRow row)
{
	bool updates = TRIGGER_FIRED_BY_UPDATE(event->tg_event);
	SqlSession session;

	if (updates)
		row = store_read_row(event->tg_newslot);

	/* A change that is only passed on may be our own, from under a former name. */
	if (row.received)
		return;
	session = store_begin_write();
	store_disown(row.metric, row.source);
	row.received = true;
	if (updates)
		store_update(&row);
	else
		store_delete(&row);
	sql_end(session);
}

/*
 * Decide on a change that a subscription brings to approx_rank_images. Return
 * the tuple to apply, marked as received, or NULL to drop the change: one to our
 * own rows, or one that its sender only passes on.
 */
static HeapTuple
apply_image_change(const TriggerData *event, HeapTuple tuple)
{
	bool inserts = TRIGGER_FIRED_BY_INSERT(event->tg_event);
	ReceivedRow received = {.row = store_read_row(event->tg_trigslot)};
	int column = IMAGES_RECEIVED;
	Datum value = BoolGetDatum(true);
	bool is_null = false;

	if (!inserts && is_inherited(&received.row))
		change_inherited(event, received.row);
	if (!inserts && !received.row.received)
		return NULL;
	if (TRIGGER_FIRED_BY_DELETE(event->tg_event))
		return tuple;
	if (!inserts)
		received.row = store_read_row(event->tg_newslot);
	if (received.row.received)
		return NULL;
	if (inserts && received.row.part.length == 0 &&
		strcmp(received.row.source, source_own_name()) == 0)
		ereport(WARNING,
				errmsg("another server publishes metric \"%s\" under this server's name, \"%s\"",
					   received.row.metric, received.row.source),
				errhint("Give each server an approx_rank.source_name of its own."));
	if (inserts && replace_older(&received))
		return NULL;
	return heap_modify_tuple_by_cols(tuple, RelationGetDescr(event->tg_relation), 1, &column,
									 &value, &is_null);
}

/*
 * Refuse to truncate the images while a publication would send that on. No
 * trigger can drop a replicated TRUNCATE, so it would go round the shards for
 * ever.
 */
static void
refuse_published_truncate(Oid relid)
{
	SqlSession session = sql_begin_as_owner(relid);
	SqlArguments arguments = {0};

	sql_bind(&arguments, OIDOID, ObjectIdGetDatum(relid));
	if (sql_write(
			"SELECT FROM pg_publication JOIN pg_publication_tables USING (pubname) WHERE pubtruncate "
			"AND to_regclass(format('%I.%I', schemaname, tablename)) = $1",
			&arguments) > 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("approx_rank_images cannot be truncated while it is in a publication"),
				errhint("Use approx_rank_detach() to stop counting a source."));
	sql_end(session);
}

/* Do the trigger's work. Return the tuple to go on with, or NULL to drop the change. */
HeapTuple
receive_row(const TriggerData *event)
{
	Oid relid = RelationGetRelid(event->tg_relation);
	bool of_images = relid == store_table(STORE_IMAGES);
	HeapTuple tuple =
		TRIGGER_FIRED_BY_UPDATE(event->tg_event) ? event->tg_newtuple : event->tg_trigtuple;

	if (of_images && TRIGGER_FIRED_BY_TRUNCATE(event->tg_event))
	{
		refuse_published_truncate(relid);
		return NULL;
	}
	if (!TRIGGER_FIRED_BEFORE(event->tg_event) || !TRIGGER_FIRED_FOR_ROW(event->tg_event) ||
		(!of_images && relid != store_table(STORE_ATTACHMENTS)))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("trigger \"%s\" calls a function that is for approx_rank's own tables",
					   event->tg_trigger->tgname),
				errhint("Drop the trigger."));

	/*
	 * At a greater depth the change is one that we make ourselves.  Replicated
	 * attachments are dropped, as each server chooses which sources count.
	 */
	if (IsLogicalWorker() && DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) == 1)
		tuple = of_images ? apply_image_change(event, tuple) : NULL;
	else if (TRIGGER_FIRED_BY_INSERT(event->tg_event))
	{
		ImageRow row =
			of_images ? store_read_row(event->tg_trigslot) : (ImageRow){.received = true};

		if (row.received && row.part.length == 0)
			include_in_dumps(relid);
	}
	if (tuple != NULL)
		CacheInvalidateRelcache(event->tg_relation);
	return tuple;
}
