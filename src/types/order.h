/*-------------------------------------------------------------------------
 *
 * order.h
 *	  A metric's tie columns and id as the parts of an entry, and back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TYPES_ORDER_H
#define APPROX_RANK_TYPES_ORDER_H

#include "types/score.h"

/* Room for a stored id, unless it is a long text */
typedef struct IdBuffer
{
	char bytes[64];
} IdBuffer;

extern void order_complete(Shape *shape);
extern BoardId order_store_id(const Shape *shape, BoardId id, const Datum *values,
							  const bool *nulls, IdBuffer *buffer);
extern BoardId order_restore_id(const Shape *shape, BoardId stored);
extern Datum tie_to_datum(const Shape *shape, BoardTie tie, bool *exact);

/* Does an entry hold the id just as the table does? */
static inline bool
order_ids_are_plain(const Shape *shape)
{
	return shape->id_prefix == 0 && !shape->id_descending;
}

/* Return an entry's id as the table has it.  Its bytes may be in the current context. */
static inline BoardId
entry_id(const Shape *shape, const BoardEntry *entry)
{
	return likely(order_ids_are_plain(shape)) ? entry->id : order_restore_id(shape, entry->id);
}

/* Return an id in the form that entry_has_id() takes.  It may point into the buffer. */
static inline BoardId
order_search_id(const Shape *shape, BoardId id, IdBuffer *buffer)
{
	return likely(order_ids_are_plain(shape)) ? id : order_store_id(shape, id, NULL, NULL, buffer);
}

/* Has an entry the id that order_search_id() was given? */
static inline bool
entry_has_id(const Shape *shape, const BoardEntry *entry, BoardId search)
{
	return entry->id.number == search.number &&
		   entry->id.length == shape->id_prefix + search.length &&
		   (search.length == 0 ||
			memcmp(entry->id.bytes + shape->id_prefix, search.bytes, search.length) == 0);
}

/*
 * Return an entry that has "id", such that it no longer points into the row or the
 * board that it came from: only into that id, or into the current context.
 */
static inline BoardEntry
entry_detach(const Shape *shape, const BoardEntry *entry, BoardId id)
{
	BoardEntry detached = *entry;

	if (likely(order_ids_are_plain(shape)))
		detached.id = id;
	else if (entry->id.length > 0)
		detached.id.bytes = memcpy(palloc(entry->id.length), entry->id.bytes, entry->id.length);
	return detached;
}

/*
 * Return the BoardTie of a value of the first tie column.  A board puts is_null
 * last.  So for NULLS FIRST everything moves up by one: NULL is zero, and the
 * greatest key becomes is_null.
 */
static inline BoardTie
tie_from_datum(const Shape *shape, Datum value, bool is_null)
{
	const TieColumn *column = &shape->ties[0];
	uint64 shifted;

	Assert(shape->spec.tie_break);
	if (is_null)
		return (BoardTie){.is_null = !column->nulls_first};
	shifted = tie_to_key(column, value) + column->nulls_first;
	return (BoardTie){.value = shifted, .is_null = column->nulls_first && shifted == 0};
}

/* Does a BoardTie stand for SQL's NULL? */
static inline bool
tie_is_null(const Shape *shape, BoardTie tie)
{
	return tie.value == 0 && tie.is_null != shape->ties[0].nulls_first;
}

#endif
