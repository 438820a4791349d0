/*-------------------------------------------------------------------------
 *
 * change.h
 *	  What a transaction did to a metric's boards, as flat records.
 *
 * A transaction's log, a queued batch and a metric's history are all sequences
 * of these records.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CHANGE_H
#define APPROX_RANK_CHANGE_H

#include "lib/stringinfo.h"

#include "image/image.h"

/* Why boards are invalidated or built */
typedef enum BuildReason
{
	REASON_NONE,
	REASON_FIRST,
	REASON_STARTUP,
	REASON_TABLE_CHANGED,
	REASON_BULK_CHANGE,
	REASON_LOST_CHANGES,
	REASON_FAULT,
	REASON_REFILL,
	REASON_REFIT,
	REASON_REQUESTED,
	REASON_ON_DEMAND
} BuildReason;

typedef enum ChangeKind
{
	CHANGE_REMOVE, /* an entry left a board */
	CHANGE_ADD,	   /* an entry joined a board */

	/*
	 * Boards changed in a way that is not logged.  "key" is a BuildReason, and
	 * "id_number" a time before the commit, or zero.
	 */
	CHANGE_INVALIDATE_BOARD,
	CHANGE_INVALIDATE_RANGE, /* the id's bytes are a BoardRange */
	CHANGE_INVALIDATE_ALL
} ChangeKind;

typedef enum ChangeTie
{
	TIE_ZERO,
	TIE_NULL,
	TIE_STORED
} ChangeTie;

/* No record is larger than a transaction's log, so 28 bits hold any length. */
typedef struct Change
{
	BoardKey key;
	int64 id_number;
	uint32 id_length : 28;
	uint32 kind : 4; /* a ChangeKind */
	uint32 label_length : 28;
	uint32 tie : 4;					   /* a ChangeTie */
	char bytes[FLEXIBLE_ARRAY_MEMBER]; /* the tie if stored, the id, then the label */
} Change;

/* What DDL does to a table's rows */
typedef enum RowsFate
{
	ROWS_COME, /* or change, so there may be new boards */
	ROWS_GO,
	ROWS_GO_CONCURRENTLY /* older transactions may still write them */
} RowsFate;

/*
 * The boards that one partition can hold: those whose label has, in one field,
 * a number from "low" to "high", or else the bytes of the record's label.
 */
typedef struct BoardRange
{
	int64 low;
	int64 high;
	uint8 field;
	uint8 widths[MAX_BOARD_COLUMNS]; /* of each field; zero for a text */
	bool is_number;
	uint8 fate; /* a RowsFate */
} BoardRange;

static inline Size
change_size_for(Label label, const BoardEntry *entry)
{
	return MAXALIGN(offsetof(Change, bytes) + (entry->tie.value != 0 ? sizeof(uint64) : 0) +
					(Size) label.length + entry->id.length);
}

static inline const char *
change_id_bytes(const Change *change)
{
	return change->bytes + (change->tie == TIE_STORED ? sizeof(uint64) : 0);
}

static inline Label
change_label(const Change *change)
{
	return (Label){change_id_bytes(change) + change->id_length, change->label_length};
}

static inline Size
change_size(const Change *change)
{
	return MAXALIGN(change_label(change).bytes + change->label_length - (const char *) change);
}

static inline const Change *
change_next(const Change *change)
{
	return (const Change *) ((const char *) change + change_size(change));
}

static inline BoardEntry
change_entry(const Change *change)
{
	const char *id = change->id_length > 0 ? change_id_bytes(change) : NULL;
	BoardEntry entry = {
		change->key, {change->id_number, id, change->id_length}, {0, change->tie == TIE_NULL}};

	if (change->tie == TIE_STORED)
		memcpy(&entry.tie.value, change->bytes, sizeof(uint64));
	return entry;
}

static inline bool
change_invalidates(const Change *change)
{
	return change->kind >= CHANGE_INVALIDATE_BOARD;
}

extern void change_write(Change *change, ChangeKind kind, Label label, const BoardEntry *entry);
extern Change *change_make_invalidation(BuildReason reason, const BoardRange *range,
										const Label *label);
extern BoardRange change_range(const Change *change);
extern bool change_concerns(const Change *change, Label label);
extern bool change_collect(const void *records, Size length, bool suspect, Label label,
						   bool opposite, StringInfo collected);
extern const Change **change_list(const void *records, Size length, Size *count);
extern Size change_coalesce(const Change **changes, Size count);

#endif
