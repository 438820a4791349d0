/*-------------------------------------------------------------------------
 *
 * store.c
 *	  The tables approx_rank_images and approx_rank_attachments.
 *
 * Every change invalidates the table's relation cache entry, which is how
 * backends learn that what they have cached is out of date.  The message is in
 * the commit record, so a standby's backends get it as well.
 *
 * In this folder "part" means only the column of that name: the key of one
 * board among a source's rows.  The row with an empty part is the head.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relscan.h"
#include "access/table.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "metric/catalog.h"

#include "sources/store.h"
#include "sources/store_triggers.h"
#include "types/value.h"
#include "util/snapshot.h"
#include "util/sql.h"

/* A longer label is hashed, to fit in the primary key. */
#define MAX_PLAIN_LABEL 128

#define ROW_MATCHES                                                                                \
	"metric = $1 AND part = $2 AND source = $3 AND created_at = $4 AND received = $5"

enum
{
	ATTACHMENTS_METRIC = 1,
	ATTACHMENTS_SOURCE,
	ATTACHMENTS_TABLE
};

/* Returns false to end the scan. */
typedef bool (*TupleVisitor)(TupleTableSlot *tuple, void *state);

typedef struct ImageScan
{
	ImageVisitor visit;
	void *state;
} ImageScan;

uint64 store_epochs[STORE_ATTACHMENTS + 1] = {1, 1};

/* InvalidOid until looked up, and after an invalidation */
static Oid tables[STORE_ATTACHMENTS + 1];

/* Forget a table's OID and advance its epoch when its relation cache entry is invalidated. */
void
store_relation_changed(Oid relid)
{
	for (int table = STORE_IMAGES; table <= STORE_ATTACHMENTS; table++)
		if (!OidIsValid(relid) || relid == tables[table])
		{
			tables[table] = InvalidOid;
			store_epochs[table]++;
		}
}

/* Return the table's OID, or InvalidOid where the extension is not installed. */
Oid
store_table(StoreTable table)
{
	Oid relid = tables[table];

	if (!OidIsValid(relid))
		relid = tables[table] = get_relname_relid(table == STORE_IMAGES ? "approx_rank_images"
																		: "approx_rank_attachments",
												  catalog_schema());
	return relid;
}

static Datum
label_to_bytea(Label label)
{
	return value_to_datum(VALUE_TEXT, (BoardId){0, label.bytes, label.length});
}

/*
 * Return the value of the column "part" for a board's image label: "b" and the
 * label, or "h" and its hash. It is never empty.
 */
Label
store_part(Label label)
{
	char kind = 'b';
	char *part;

	if (label.length > MAX_PLAIN_LABEL)
	{
		bytea *hash = DatumGetByteaPP(DirectFunctionCall1(sha256_bytea, label_to_bytea(label)));

		kind = 'h';
		label = (Label){VARDATA_ANY(hash), VARSIZE_ANY_EXHDR(hash)};
	}
	part = palloc(label.length + 1);
	part[0] = kind;
	if (label.length > 0)
		memcpy(part + 1, label.bytes, label.length);
	return (Label){part, label.length + 1};
}

/* Return a column's value. The trigger reads new rows before NOT NULL is checked. */
static Datum
required_column(TupleTableSlot *tuple, int number)
{
	bool is_null;
	Datum value = slot_getattr(tuple, number, &is_null);

	if (is_null)
		ereport(
			ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
			errmsg("a row in one of approx_rank's tables has a null in column %d", number),
			errhint("Use approx_rank_import() and approx_rank_attach() to change these tables."));
	return value;
}

/* Read a row of approx_rank_images. All is copied but the image, which points into the slot. */
ImageRow
store_read_row(TupleTableSlot *tuple)
{
	bytea *part = DatumGetByteaPCopy(required_column(tuple, IMAGES_PART));

	return (ImageRow){.metric = TextDatumGetCString(required_column(tuple, IMAGES_METRIC)),
					  .part = {VARDATA(part), VARSIZE(part) - VARHDRSZ},
					  .source = TextDatumGetCString(required_column(tuple, IMAGES_SOURCE)),
					  .created_at = DatumGetTimestampTz(required_column(tuple, IMAGES_CREATED_AT)),
					  .received = DatumGetBool(required_column(tuple, IMAGES_RECEIVED)),
					  .definition = DatumGetObjectId(required_column(tuple, IMAGES_DEFINITION)),
					  .as_of = DatumGetTimestampTz(required_column(tuple, IMAGES_AS_OF)),
					  .boards = DatumGetInt32(required_column(tuple, IMAGES_BOARDS)),
					  .entries = DatumGetInt64(required_column(tuple, IMAGES_ENTRIES)),
					  .image = required_column(tuple, IMAGES_IMAGE)};
}

/*
 * Visit the latest committed rows and our own, without checking rights. A metric
 * or part that is not NULL restricts the scan; both tables' keys begin with the
 * metric.
 */
static void
scan_table(StoreTable which, const char *metric, const Label *part, TupleVisitor visit, void *state)
{
	Oid relid = store_table(which);
	Relation table = OidIsValid(relid) ? try_table_open(relid, AccessShareLock) : NULL;
	ScanKeyData keys[2];
	int nkeys = 0;
	Snapshot snapshot;
	SysScanDesc scan;
	Oid index;

	Assert(part == NULL || (which == STORE_IMAGES && metric != NULL));
	if (table == NULL)
		return;
	if (metric != NULL)
		ScanKeyInit(&keys[nkeys++], IMAGES_METRIC, BTEqualStrategyNumber, F_TEXTEQ,
					CStringGetTextDatum(metric));
	if (part != NULL)
		ScanKeyInit(&keys[nkeys++], IMAGES_PART, BTEqualStrategyNumber, F_BYTEAEQ,
					label_to_bytea(*part));
	index = RelationGetReplicaIndex(table);
	snapshot = snapshot_take();
	scan = systable_beginscan(table, index, OidIsValid(index), snapshot, nkeys, keys);
	while (HeapTupleIsValid(systable_getnext(scan)) && visit(scan->slot, state))
		CHECK_FOR_INTERRUPTS();
	systable_endscan(scan);
	snapshot_release(&snapshot);
	table_close(table, AccessShareLock);
}

/* Read the row, and give it a version from its address, its xmin and its time. */
static bool
visit_image(TupleTableSlot *tuple, void *state)
{
	const ImageScan *scan = state;
	ImageRow row = store_read_row(tuple);
	HeapTuple stored = ExecFetchSlotHeapTuple(tuple, false, NULL);

	row.version =
		hash_bytes_extended((const unsigned char *) &stored->t_self, sizeof(ItemPointerData),
							HeapTupleHeaderGetRawXmin(stored->t_data)) ^
		(uint64) row.as_of;
	scan->visit(&row, scan->state);
	return true;
}

/* Call "visit" for each matching image. The row's image lasts only for that call. */
void
store_visit(const char *metric, const Label *part, ImageVisitor visit, void *state)
{
	scan_table(STORE_IMAGES, metric, part, visit_image, &(ImageScan){visit, state});
}

static bool
find_own_row(TupleTableSlot *tuple, void *state)
{
	bool *found = state;

	*found = !DatumGetBool(required_column(tuple, IMAGES_RECEIVED));
	return !*found;
}

/* Return true if this database, or its primary, has published any image. */
bool
store_has_own_rows(void)
{
	bool found = false;

	scan_table(STORE_IMAGES, NULL, NULL, find_own_row, &found);
	return found;
}

static bool
visit_attachment(TupleTableSlot *tuple, void *state)
{
	List **attachments = state;
	Attachment *attachment = palloc(sizeof(Attachment));

	*attachment = (Attachment){TextDatumGetCString(required_column(tuple, ATTACHMENTS_METRIC)),
							   TextDatumGetCString(required_column(tuple, ATTACHMENTS_SOURCE)),
							   DatumGetObjectId(required_column(tuple, ATTACHMENTS_TABLE))};
	*attachments = lappend(*attachments, attachment);
	return true;
}

/* Return a list of Attachment. */
List *
store_attachments(const char *metric)
{
	List *attachments = NIL;

	scan_table(STORE_ATTACHMENTS, metric, NULL, visit_attachment, (void *) &attachments);
	return attachments;
}

/*
 * Become the tables' owner, with other roles' triggers kept from firing.  Every
 * write goes between this and sql_end().
 */
SqlSession
store_begin_write(void)
{
	SqlSession session = sql_begin_as_owner(store_table(STORE_IMAGES));

	store_triggers_suppress();
	return session;
}

/* Run the command "verb table rest", and return the number of rows that it changed. */
static uint64
write_table(const char *verb, StoreTable table, const char *rest, SqlArguments *arguments)
{
	Oid relid = store_table(table);
	uint64 rows;

	Assert(InSecurityRestrictedOperation());
	store_triggers_check(relid);
	rows = sql_write(psprintf("%s %s %s", verb, catalog_table_name(relid), rest), arguments);

	/* Our own trigger does this too, but it may have been disabled or replaced. */
	if (rows > 0)
		CacheInvalidateRelcacheByRelid(relid);
	return rows;
}

/* Run "verb approx_rank_images rest", with the row's key and any image as parameters. */
static void
write_row(const char *verb, const char *rest, const ImageRow *row)
{
	SqlArguments arguments = {0};

	sql_bind(&arguments, TEXTOID, CStringGetTextDatum(row->metric));
	sql_bind(&arguments, BYTEAOID, label_to_bytea(row->part));
	sql_bind(&arguments, TEXTOID, CStringGetTextDatum(row->source));
	sql_bind(&arguments, TIMESTAMPTZOID, TimestampTzGetDatum(row->created_at));
	sql_bind(&arguments, BOOLOID, BoolGetDatum(row->received));
	if (DatumGetPointer(row->image) != NULL)
	{
		sql_bind(&arguments, OIDOID, ObjectIdGetDatum(row->definition));
		sql_bind(&arguments, TIMESTAMPTZOID, TimestampTzGetDatum(row->as_of));
		sql_bind(&arguments, INT4OID, Int32GetDatum(row->boards));
		sql_bind(&arguments, INT8OID, Int64GetDatum(row->entries));
		sql_bind(&arguments, BYTEAOID, row->image);
	}
	write_table(verb, STORE_IMAGES, rest, &arguments);
}

void
store_insert(const ImageRow *row)
{
	Assert(DatumGetPointer(row->image) != NULL);
	write_row("INSERT INTO", "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)", row);
}

/* Update the row that has this one's key. */
void
store_update(const ImageRow *row)
{
	Assert(DatumGetPointer(row->image) != NULL);
	write_row(
		"UPDATE",
		"SET (definition, as_of, boards, entries, image) = ($6, $7, $8, $9, $10) WHERE " ROW_MATCHES,
		row);
}

/* Delete the row that has this one's key. Its image is not read. */
void
store_delete(const ImageRow *row)
{
	ImageRow key = *row;

	key.image = PointerGetDatum(NULL);
	write_row("DELETE FROM", "WHERE " ROW_MATCHES, &key);
}

/* Update or delete a metric's rows, of one source if it is given, and return their number. */
static uint64
change_rows(const char *verb, StoreTable table, const char *clause, const char *metric,
			const char *source, const char *condition)
{
	SqlArguments arguments = {0};

	sql_bind(&arguments, TEXTOID, CStringGetTextDatum(metric));
	if (source != NULL)
		sql_bind(&arguments, TEXTOID, CStringGetTextDatum(source));
	return write_table(verb, table,
					   psprintf("%s WHERE metric = $1 %s %s", clause,
								source != NULL ? "AND source = $2" : "", condition),
					   &arguments);
}

/* Delete a metric's received images. A NULL source stands for all. */
void
store_delete_received(const char *metric, const char *source)
{
	/*
	 * Other servers' copies of received rows must survive our DELETE.  So first
	 * change the rows' keys, in an UPDATE that subscribers drop.
	 */
	change_rows("UPDATE", STORE_IMAGES, "SET created_at = created_at - interval '1 microsecond'",
				metric, source, "AND received");
	change_rows("DELETE FROM", STORE_IMAGES, "", metric, source, "AND received");
}

/* Delete a metric's own rows of the first so many parts, the head among them.  Return the count. */
uint64
store_delete_own(const char *metric, int parts)
{
	return change_rows("DELETE FROM", STORE_IMAGES, "", metric, NULL,
					   psprintf("AND NOT received AND part = ANY (ARRAY(SELECT part FROM %s "
								"WHERE metric = $1 AND NOT received ORDER BY part LIMIT %d))",
								catalog_table_name(store_table(STORE_IMAGES)), parts));
}

/*
 * Turn a metric's own rows under one source name into received ones, with the same
 * keys.  They are deleted and inserted, not updated, so that subscribers hear that
 * this server no longer publishes them.
 */
void
store_disown(const char *metric, const char *source)
{
	change_rows(
		"WITH gone AS (DELETE FROM", STORE_IMAGES, "", metric, source,
		psprintf("AND NOT received RETURNING *) INSERT INTO %s SELECT metric, part, source, "
				 "created_at, true, definition, as_of, boards, entries, image FROM gone",
				 catalog_table_name(store_table(STORE_IMAGES))));
}

/* Delete an attachment, or with a NULL source all of them. Return true if there was any. */
bool
store_detach(const char *metric, const char *source)
{
	return change_rows("DELETE FROM", STORE_ATTACHMENTS, "", metric, source, "") > 0;
}

/* Insert an attachment, or point an existing one at another table. */
void
store_attach(const Attachment *attachment)
{
	SqlArguments arguments = {0};

	sql_bind(&arguments, TEXTOID, CStringGetTextDatum(attachment->metric));
	sql_bind(&arguments, TEXTOID, CStringGetTextDatum(attachment->source));
	sql_bind(&arguments, REGCLASSOID, ObjectIdGetDatum(attachment->relid));
	write_table("INSERT INTO", STORE_ATTACHMENTS,
				"VALUES ($1, $2, $3) ON CONFLICT (metric, source) DO UPDATE SET score_table = $3",
				&arguments);
}
