/*-------------------------------------------------------------------------
 *
 * change.h
 *	  One entry added to or removed from one board, as flat bytes.
 *
 * Pending changes and queued batches are runs of these records.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CHANGE_H
#define APPROX_RANK_CHANGE_H

#include "image/image.h"

typedef struct Change
{
	BoardKey key;
	int64 id_number;
	uint32 id_length;
	uint32 label_length : 31;
	uint32 adds : 1;
	char bytes[FLEXIBLE_ARRAY_MEMBER]; /* the label, then the id */
} Change;

static inline Size
change_size_for(Label label, const BoardEntry *entry)
{
	return MAXALIGN(offsetof(Change, bytes) + (Size) label.length + entry->id.length);
}

static inline Size
change_size(const Change *change)
{
	return MAXALIGN(offsetof(Change, bytes) + (Size) change->label_length + change->id_length);
}

static inline const Change *
change_next(const Change *change)
{
	return (const Change *) ((const char *) change + change_size(change));
}

static inline Label
change_label(const Change *change)
{
	return (Label){change->bytes, change->label_length};
}

static inline BoardEntry
change_entry(const Change *change)
{
	const char *id = change->id_length > 0 ? change->bytes + change->label_length : NULL;

	return (BoardEntry){change->key, {change->id_number, id, change->id_length}};
}

static inline bool
label_equal(Label a, Label b)
{
	return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

extern void change_write(Change *change, Label label, const BoardEntry *entry, bool adds);
extern const Change **change_list(const void *run, Size length, Size *count);
extern Size change_coalesce(const Change **changes, Size count);

#endif
