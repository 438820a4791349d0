/*-------------------------------------------------------------------------
 *
 * record.c
 *	  Encoding and decoding our WAL records.
 *
 * Every commit pays for its record, so numbers take as few bytes as they need,
 * and a change stores only how it differs from the one before.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "image/varint.h"
#include "wal/record.h"

#define RECORD_MAGIC "\xA7rnk"
#define MAGIC_BYTES 4
#define RECORD_VERSION 1

#define MAX_NUMBER_BYTES 10

/* A change's first byte has its ChangeKind, its ChangeTie and three flags. */
#define KIND_MASK 0x07
#define TIE_SHIFT 3
#define TIE_MASK 0x03
#define SAME_ID 0x20
#define SAME_LABEL 0x40
#define ID_HAS_BYTES 0x80

StaticAssertDecl(CHANGE_INVALIDATE_ALL == 4 && TIE_STORED == 2 && REASON_ON_DEMAND == 10 &&
					 ROWS_GO_CONCURRENTLY == 2 && MAX_BOARD_COLUMNS == 4,
				 "these numbers are stored, so a change needs a new RECORD_VERSION");

/* The change before this one, or what the first is compared with */
typedef struct Previous
{
	BoardEntry entry;
	Label label;
} Previous;

/* The bytes that are yet to be decoded.  Reading past their end gives zeroes, and sets "bad". */
typedef struct Input
{
	const char *next;
	const char *end;
	bool bad;
} Input;

static char *
put_bytes(char *out, const char *bytes, uint32 length)
{
	out = put_varint(out, length);
	if (length > 0)
		memcpy(out, bytes, length);
	return out + length;
}

static char *
put_range(char *out, BoardRange range)
{
	out = put_signed(put_signed(out, range.low), range.high);
	*out++ = (char) range.field;
	for (int i = 0; i < MAX_BOARD_COLUMNS; i++)
		*out++ = (char) range.widths[i];
	*out++ = (char) range.is_number;

	/* A standby cannot tell which writers are older than a DETACH; see build_can_follow(). */
	*out++ = (char) (range.fate == ROWS_GO ? ROWS_GO : ROWS_COME);
	return out;
}

static char *
put_change(char *out, const Change *change, Previous *previous)
{
	BoardEntry entry = change_entry(change);
	Label label = change_label(change);
	const BoardId *last_id = &previous->entry.id;
	bool is_range = change->kind == CHANGE_INVALIDATE_RANGE;
	int flags = change->kind | change->tie << TIE_SHIFT;

	if (is_range)
		entry.id = (BoardId){.number = entry.id.number};
	if (entry.id.number == last_id->number && entry.id.length == last_id->length &&
		(entry.id.length == 0 || memcmp(entry.id.bytes, last_id->bytes, entry.id.length) == 0))
		flags |= SAME_ID;
	else if (entry.id.length > 0)
		flags |= ID_HAS_BYTES;
	if (label_equal(label, previous->label))
		flags |= SAME_LABEL;

	*out++ = (char) flags;
	out = put_signed(out, (int64) (entry.key - previous->entry.key));
	if (change->tie == TIE_STORED)
		out = put_signed(out, (int64) (entry.tie.value - previous->entry.tie.value));
	if (!(flags & SAME_ID))
		out = put_signed(out, entry.id.number);
	if (flags & ID_HAS_BYTES)
		out = put_bytes(out, entry.id.bytes, entry.id.length);
	if (!(flags & SAME_LABEL))
		out = put_bytes(out, label.bytes, label.length);
	if (is_range)
		out = put_range(out, change_range(change));
	*previous = (Previous){.entry = entry, .label = label};
	return out;
}

/* Return how much room record_encode() needs.  No change grows to twice its size. */
Size
record_most_bytes(const Record *record)
{
	return MAGIC_BYTES + 2 + (Size) 2 * MAX_NUMBER_BYTES * (1 + record->nrunning) +
		   2 * record->length;
}

/* Write a record, and return its length. */
Size
record_encode(const Record *record, char *bytes)
{
	Previous previous = {.entry.key = BOARD_KEY_SIGN};
	char *out = bytes + MAGIC_BYTES;

	memcpy(bytes, RECORD_MAGIC, MAGIC_BYTES); /* NOLINT(bugprone-not-null-terminated-result) */
	*out++ = RECORD_VERSION;
	*out++ = (char) record->kind;
	if (record->kind == RECORD_MARKER)
		out = put_varint(out, record->since);
	else if (record->kind != RECORD_OFF)
		out = put_varint(put_varint(out, metric_key_database(record->key)),
						 metric_key_trigger(record->key));
	for (int i = 0; i < record->nrunning; i++)
		out = put_varint(put_varint(out, XidFromFullTransactionId(record->running[i].xid)),
						 record->running[i].database);
	for (Size offset = 0; offset < record->length;)
	{
		const Change *change = (const Change *) (record->changes + offset);

		out = put_change(out, change, &previous);
		offset += change_size(change);
	}
	return out - bytes;
}

static bool
has_more(const Input *in)
{
	return !in->bad && in->next < in->end;
}

static uint8
take_byte(Input *in)
{
	in->bad = !has_more(in);
	return in->bad ? 0 : (uint8) *in->next++;
}

static uint64
take_number(Input *in)
{
	uint64 number = 0;

	for (int shift = 0; shift < 64; shift += 7)
	{
		uint8 byte = take_byte(in);

		number |= (uint64) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return number;
	}
	in->bad = true;
	return 0;
}

static uint64
take_signed(Input *in)
{
	uint64 number = take_number(in);

	return (number >> 1) ^ (0 - (number & 1));
}

/* Read an oid or an xid, which must be at least "least". */
static uint32
take_identifier(Input *in, uint32 least)
{
	uint64 number = take_number(in);

	in->bad |= number < least || number > PG_UINT32_MAX;
	return (uint32) number;
}

/* The result points into the input. */
static Label
take_bytes(Input *in)
{
	uint64 length = take_number(in);
	const char *bytes = in->next;

	in->bad |= length > (uint64) (in->end - in->next) || length >= (1 << 28);
	if (in->bad)
		return (Label){0};
	in->next += length;
	return (Label){.bytes = bytes, .length = length};
}

static void
take_range(Input *in, BoardRange *range)
{
	range->low = (int64) take_signed(in);
	range->high = (int64) take_signed(in);
	range->field = take_byte(in);
	for (int i = 0; i < MAX_BOARD_COLUMNS; i++)
		range->widths[i] = take_byte(in);
	range->is_number = take_byte(in) != 0;
	range->fate = take_byte(in);
	in->bad |= range->field >= MAX_BOARD_COLUMNS || range->fate > ROWS_GO ||
			   (range->is_number && range->widths[range->field] != sizeof(int64));
}

/* Decode a change, and append it to "changes" unless it is bad. */
static void
take_change(Input *in, Previous *previous, StringInfo changes)
{
	int flags = take_byte(in);
	int kind = flags & KIND_MASK;
	int tie = flags >> TIE_SHIFT & TIE_MASK;
	BoardEntry entry = {.key = previous->entry.key + take_signed(in), .id = previous->entry.id};
	BoardRange range = {0};
	Size size;

	entry.tie.is_null = tie == TIE_NULL;
	if (tie == TIE_STORED)
		entry.tie.value = previous->entry.tie.value + take_signed(in);
	if (!(flags & SAME_ID))
		entry.id = (BoardId){.number = (int64) take_signed(in)};
	if (flags & ID_HAS_BYTES)
	{
		Label bytes = take_bytes(in);

		entry.id.bytes = bytes.bytes;
		entry.id.length = bytes.length;
	}
	if (!(flags & SAME_LABEL))
		previous->label = take_bytes(in);
	previous->entry = entry;
	if (kind == CHANGE_INVALIDATE_RANGE)
	{
		take_range(in, &range);
		entry.id.bytes = (const char *) &range;
		entry.id.length = sizeof(range);
	}

	/* An invalidation's key is its reason. */
	size = change_size_for(previous->label, &entry);
	in->bad |= kind > CHANGE_INVALIDATE_ALL || tie > TIE_STORED ||
			   (kind >= CHANGE_INVALIDATE_BOARD &&
				(entry.key == REASON_NONE || entry.key > REASON_ON_DEMAND)) ||
			   changes->len + size > MaxAllocSize / 4;
	if (in->bad)
		return;
	enlargeStringInfo(changes, (int) size);
	change_write((Change *) (changes->data + changes->len), kind, previous->label, &entry);
	changes->len += (int) size;
}

static void
take_batch(Input *in, Record *record)
{
	Previous previous = {.entry.key = BOARD_KEY_SIGN};
	StringInfoData changes;

	initStringInfo(&changes);
	do
		take_change(in, &previous, &changes);
	while (has_more(in));
	record->changes = changes.data;
	record->length = changes.len;
}

static void
take_marker(Input *in, Record *record)
{
	record->since = take_number(in);
	record->running = palloc(((in->end - in->next) / 2 + 1) * sizeof(UnqueuedXact));
	while (has_more(in))
	{
		TransactionId xid = take_identifier(in, FirstNormalTransactionId);

		record->running[record->nrunning++] =
			(UnqueuedXact){.xid = {xid}, .database = take_identifier(in, InvalidOid)};
	}
}

/* Decode any bytes.  What the result points to is allocated in the current memory context. */
Record
record_decode(const char *bytes, Size length)
{
	Input in = {.next = bytes, .end = bytes + length};
	Record record = {0};

	if (length < MAGIC_BYTES || memcmp(bytes, RECORD_MAGIC, MAGIC_BYTES) != 0)
		return (Record){.kind = RECORD_FOREIGN};
	in.next += MAGIC_BYTES;
	if (take_byte(&in) != RECORD_VERSION)
		return (Record){.kind = RECORD_UNKNOWN};
	record.kind = take_byte(&in);
	if (record.kind == RECORD_MARKER)
		take_marker(&in, &record);
	else if (record.kind != RECORD_OFF)
	{
		Oid database = take_identifier(&in, 1);

		record.key = metric_key(database, take_identifier(&in, 1));
	}
	if (record.kind == RECORD_BATCH)
		take_batch(&in, &record);
	if (in.bad || has_more(&in) || record.kind > RECORD_REBUILD)
		return (Record){.kind = RECORD_UNKNOWN};
	return record;
}
