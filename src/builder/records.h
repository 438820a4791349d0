/*-------------------------------------------------------------------------
 *
 * records.h
 *	  Entries in a compact form that is quick to sort.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RECORDS_H
#define APPROX_RANK_RECORDS_H

#include "board/board.h"

/*
 * A record is a few words whose descending order is list order: the key; with
 * a tie-break, whether it has a value, and that value inverted; and the inverted
 * id.  The word of a byte id is a pointer to a RecordId.
 */
typedef uint64 RecordWord;

#define NARROW_RECORD_WORDS 2
#define WIDE_RECORD_WORDS 4

typedef struct RecordId
{
	uint32 length;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} RecordId;

static inline int
record_words(const BoardSpec *spec)
{
	return spec->tie_break ? WIDE_RECORD_WORDS : NARROW_RECORD_WORDS;
}

static inline BoardKey
record_key(const RecordWord *record)
{
	return record[0];
}

/* The id of a record with a byte id */
static inline RecordId *
record_id(const BoardSpec *spec, const RecordWord *record)
{
	return (RecordId *) (uintptr_t) record[record_words(spec) - 1];
}

/* Fills a record.  A byte id is copied into "context". */
static inline void
record_write(const BoardSpec *spec, RecordWord *record, const BoardEntry *entry,
			 MemoryContext context)
{
	*record++ = entry->key;
	if (spec->tie_break)
	{
		*record++ = !entry->tie.is_null;
		*record++ = ~entry->tie.value;
	}
	if (spec->byte_ids)
	{
		RecordId *id = MemoryContextAlloc(context, offsetof(RecordId, bytes) + entry->id.length);

		id->length = entry->id.length;
		if (id->length > 0)
			memcpy(id->bytes, entry->id.bytes, id->length);
		*record = (uintptr_t) id;
	}
	else
		*record = board_key_from_int(entry->id.number, true);
}

/* Returns a record's entry, whose byte id points to the record's. */
static inline BoardEntry
record_read(const BoardSpec *spec, const RecordWord *record)
{
	BoardEntry entry = {.key = record_key(record)};

	if (spec->tie_break)
		entry.tie = (BoardTie){.value = ~record[2], .is_null = record[1] == 0};
	if (spec->byte_ids)
	{
		entry.id.bytes = record_id(spec, record)->bytes;
		entry.id.length = record_id(spec, record)->length;
	}
	else
		entry.id.number = board_key_to_int(record[record_words(spec) - 1], true);
	return entry;
}

extern void records_sort(const BoardSpec *spec, RecordWord *records, RecordWord *scratch,
						 Size count);
extern void records_sort_keys(BoardKey *keys, BoardKey *scratch, Size count);

#endif
