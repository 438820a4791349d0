/*-------------------------------------------------------------------------
 *
 * top_rows.c
 *	  The rows from the top of a list that this backend formed last.
 *
 * A top list is read far more often than it changes, and making a row's text and
 * numeric costs more than finding its entry.  A kept row is used only if all that
 * it was made from is the same, so nothing ever has to be invalidated.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "api/rows.h"
#include "api/top_rows.h"
#include "types/score.h"
#include "types/value.h"

#define KEPT_ROWS 1024
#define MAX_KEPT_ID_BYTES 40

/* All that a row is made from.  It is compared as bytes. */
typedef struct RowOrigin
{
	int64 place;
	int64 rank;
	BoardKey key;
	int64 id_number;
	int32 scale;
	uint8 score_type;
	uint8 id_type;
	bool ascending;
	uint8 id_length;
	char id_bytes[MAX_KEPT_ID_BYTES];
} RowOrigin;

typedef struct KeptRow
{
	RowOrigin origin;
	HeapTuple tuple;
} KeptRow;

static MemoryContext kept_context;
static KeptRow *kept_rows;

/* Return the place where a row would be kept. */
static KeptRow *
find_place(const RowOrigin *origin)
{
	uint32 hash = murmurhash32((uint32) (origin->id_number ^ origin->key ^ origin->key >> 32)) +
				  (origin->place > 0);

	if (unlikely(kept_rows == NULL))
	{
		kept_context =
			AllocSetContextCreate(TopMemoryContext, "approx_rank top rows", ALLOCSET_DEFAULT_SIZES);
		kept_rows = MemoryContextAllocZero(kept_context, KEPT_ROWS * sizeof(KeptRow));
	}
	if (origin->id_length > 0)
		hash ^= hash_bytes((const unsigned char *) origin->id_bytes, origin->id_length);
	return &kept_rows[hash % KEPT_ROWS];
}

/*
 * Return a row of rank, id and score, led by the place unless that is zero, from a
 * function that has called rows_begin().  If the row cannot be kept, do nothing and
 * return false.
 */
bool
top_rows_put(FunctionCallInfo fcinfo, const Shape *shape, int64 place, int64 rank, BoardId id,
			 BoardKey key)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	RowOrigin origin = {place,
						rank,
						key,
						id.number,
						shape->scale,
						shape->score_type,
						shape->id_type,
						shape->spec.ascending,
						id.length};
	KeptRow *kept;

	/* Only these ids have the same text whatever the settings and the catalogs. */
	if ((shape->id_type != VALUE_INT && !value_is_text(shape->id_type) &&
		 shape->id_type != VALUE_UUID) ||
		id.length > MAX_KEPT_ID_BYTES || result->setDesc->natts != (place > 0 ? 4 : 3))
		return false;
	if (id.length > 0)
		memcpy(origin.id_bytes, id.bytes, id.length);
	kept = find_place(&origin);
	if (kept->tuple == NULL || memcmp(&kept->origin, &origin, sizeof(RowOrigin)) != 0)
	{
		Datum values[] = {Int64GetDatum(place), Int64GetDatum(rank),
						  PointerGetDatum(value_to_text(shape->id_type, id)),
						  score_from_key(shape, key)};
		bool nulls[lengthof(values)] = {false};
		MemoryContext caller = MemoryContextSwitchTo(kept_context);
		HeapTuple tuple = heap_form_tuple(result->setDesc, values + (place == 0), nulls);

		MemoryContextSwitchTo(caller);
		if (kept->tuple != NULL)
			heap_freetuple(kept->tuple);
		*kept = (KeptRow){origin, tuple};
	}
	tuplestore_puttuple(result->setResult, kept->tuple);
	return true;
}
