/*-------------------------------------------------------------------------
 *
 * record.c
 *	  Feeds the decoder of WAL records.
 *
 * The input also comes after the start of a true record, so that the decoder reads
 * on.  What it accepts must be well formed, and mean the same when written again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "support.h"
#include "wal/record.h"

#define HEADER "\xA7rnk\x01"

/* A batch that has invalidated all boards.  The fuzzer would seldom find a key that is a reason. */
#define INVALIDATION HEADER "\x01\x01\x01\x64\xFD\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01"

#define MAX_ALLOCATIONS 1000

extern int LLVMFuzzerTestOneInput(const uint8 *data, size_t size);

/* In place of a memory context.  Each has its exact size, so that an overrun shows. */
static void *allocations[MAX_ALLOCATIONS];
static int nallocations;

void *
palloc(Size size)
{
	EXPECT(nallocations < MAX_ALLOCATIONS);
	return allocations[nallocations++] = allocate(size);
}

void
initStringInfo(StringInfo string)
{
	*string = (StringInfoData){.data = palloc(0)};
}

/* The new bytes are zeroes, so that records can be compared with their padding. */
void
enlargeStringInfo(StringInfo string, int needed)
{
	string->maxlen = string->len + needed;
	string->data = memcpy(palloc(string->maxlen), string->data, string->len);
	memset(string->data + string->len, 0, needed);
}

/* A standby stages a batch as it is, so each change must be one that a primary could have made. */
static void
check_batch(const Record *record)
{
	Size offset = 0;

	EXPECT(record->length > 0);
	while (offset < record->length)
	{
		const Change *change = (const Change *) (record->changes + offset);

		EXPECT(change->kind <= CHANGE_INVALIDATE_ALL && change->tie <= TIE_STORED);
		if (change_invalidates(change))
			EXPECT(change->key > REASON_NONE && change->key <= REASON_ON_DEMAND);
		if (change->kind == CHANGE_INVALIDATE_RANGE)
		{
			BoardRange range = change_range(change);

			EXPECT(change->id_length == sizeof(range) && range.field < MAX_BOARD_COLUMNS);
			EXPECT(!range.is_number || range.widths[range.field] == sizeof(int64));
		}
		offset += change_size(change);
	}
	EXPECT(offset == record->length);
}

static void
check_record(const Record *record)
{
	EXPECT(record->kind >= RECORD_BATCH && record->kind <= RECORD_REBUILD);
	if (record->kind != RECORD_MARKER && record->kind != RECORD_OFF)
		EXPECT(OidIsValid(metric_key_database(record->key)) &&
			   OidIsValid(metric_key_trigger(record->key)));
	if (record->kind == RECORD_BATCH)
		check_batch(record);
	for (int i = 0; i < record->nrunning; i++)
		EXPECT(TransactionIdIsNormal(XidFromFullTransactionId(record->running[i].xid)));
}

/* Writing a record must fit in the room that it asks for, and lose nothing. */
static void
check_rewritten(const Record *record)
{
	char *bytes = palloc(record_most_bytes(record));
	Record again = record_decode(bytes, record_encode(record, bytes));

	EXPECT(again.kind == record->kind && again.key == record->key && again.since == record->since);
	EXPECT(again.length == record->length && again.nrunning == record->nrunning);
	EXPECT(again.length == 0 || memcmp(again.changes, record->changes, again.length) == 0);
	for (int i = 0; i < again.nrunning; i++)
		EXPECT(FullTransactionIdEquals(again.running[i].xid, record->running[i].xid) &&
			   again.running[i].database == record->running[i].database);
}

/* Decodes the input after a prefix, and says whether it was accepted. */
static bool
feed(const char *prefix, const uint8 *data, Size size)
{
	Size length = strlen(prefix);
	char *bytes = memcpy(palloc(length + size), prefix, length);
	Record record;

	memcpy(bytes + length, data, size);
	record = record_decode(bytes, length + size);
	if (record.kind > RECORD_UNKNOWN)
	{
		check_record(&record);
		check_rewritten(&record);
	}
	while (nallocations > 0)
		free(allocations[--nallocations]);
	return record.kind > RECORD_UNKNOWN;
}

int
LLVMFuzzerTestOneInput(const uint8 *data, size_t size)
{
	feed("", data, size);
	feed(HEADER, data, size);
	EXPECT(feed(INVALIDATION, data, size) || size > 0);
	return 0;
}
