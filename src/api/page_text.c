/*-------------------------------------------------------------------------
 *
 * page_text.c
 *	  A page as JSON.
 *
 * The first pages are read far more often than they change, so a backend keeps the
 * texts that it made last.  One is used again only if all that it was made from is
 * the same, so nothing ever has to be invalidated.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "api/page_text.h"
#include "types/score.h"
#include "types/value.h"

/* So many pages are kept, if they end by this place and their text has at most so many bytes. */
#define KEPT_PAGES 64
#define MAX_KEPT_PLACE 1000
#define MAX_KEPT_BYTES 16384

/* All that a page's text is made from is these, and then a RowOrigin and the id's bytes for each
 * row. */
typedef struct PageOrigin
{
	int64 before;
	int32 scale;
	uint8 score_type;
	uint8 id_type;
	uint16 ascending;
} PageOrigin;

typedef struct RowOrigin
{
	int64 rank;
	BoardKey key;
	int64 id; /* a number id, or the length of a byte id */
} RowOrigin;

typedef struct KeptPage
{
	text *json; /* NULL if the place is free; the origin follows it in the same allocation */
	int origin_length;
} KeptPage;

static KeptPage kept_pages[KEPT_PAGES];

static void
append_integer(StringInfo json, const char *before, int64 value)
{
	char digits[MAXINT8LEN + 1];

	appendStringInfoString(json, before);
	appendBinaryStringInfo(json, digits, pg_lltoa(value, digits));
}

/* Append a score as to_json() would: NaN and the infinities, which JSON lacks, are strings. */
static void
append_score(StringInfo json, const Shape *shape, BoardKey key)
{
	Datum score = score_from_key(shape, key);
	const char *digits = DatumGetCString(DirectFunctionCall1(numeric_out, score));

	if (numeric_is_nan(DatumGetNumeric(score)) || numeric_is_inf(DatumGetNumeric(score)))
		escape_json(json, digits);
	else
		appendStringInfoString(json, digits);
}

static text *
make_text(const Shape *shape, int64 before, int count, const BoardEntry *entries,
		  const int64 *ranks)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoSpaces(&json, VARHDRSZ);
	appendStringInfoChar(&json, '[');
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		append_integer(&json, i > 0 ? ",{\"place\":" : "{\"place\":", before + i + 1);
		append_integer(&json, ",\"rank\":", ranks[i]);
		appendStringInfoString(&json, ",\"id\":");
		escape_json(&json, text_to_cstring(value_to_text(shape->id_type, entries[i].id)));
		appendStringInfoString(&json, ",\"score\":");
		append_score(&json, shape, entries[i].key);
		appendStringInfoChar(&json, '}');
	}
	appendStringInfoChar(&json, ']');
	SET_VARSIZE(json.data, json.len);
	return (text *) json.data;
}

/* Write down a page's origin, or return false if its ids are too long for it to be kept. */
static bool
write_origin(StringInfo origin, const Shape *shape, int64 before, int count,
			 const BoardEntry *entries, const int64 *ranks)
{
	PageOrigin page = {.before = before,
					   .scale = shape->scale,
					   .score_type = shape->score_type,
					   .id_type = shape->id_type,
					   .ascending = shape->spec.ascending};
	Size id_bytes = 0;
	char *out;

	for (int i = 0; i < count; i++)
		id_bytes += entries[i].id.length;
	if (id_bytes > MAX_KEPT_BYTES)
		return false;
	origin->len = (int) (sizeof(PageOrigin) + count * sizeof(RowOrigin) + id_bytes);
	origin->data = palloc(origin->len);
	memcpy(origin->data, &page, sizeof(page));
	out = origin->data + sizeof(page);
	for (int i = 0; i < count; i++)
	{
		BoardId id = entries[i].id;
		RowOrigin row = {
			.rank = ranks[i], .key = entries[i].key, .id = id.length > 0 ? id.length : id.number};

		memcpy(out, &row, sizeof(row));
		if (id.length > 0)
			memcpy(out + sizeof(row), id.bytes, id.length);
		out += sizeof(row) + id.length;
	}
	return true;
}

/* Put a copy of a text, and its origin, in place of a kept one. */
static void
keep(KeptPage *kept, const text *json, const StringInfoData *origin)
{
	char *copy = MemoryContextAlloc(TopMemoryContext, VARSIZE(json) + origin->len);

	memcpy(copy, json, VARSIZE(json));
	memcpy(copy + VARSIZE(json), origin->data, origin->len);
	if (kept->json != NULL)
		pfree(kept->json);
	*kept = (KeptPage){.json = (text *) copy, .origin_length = origin->len};
}

/* Return an array with an object for each entry, after the first so many.  The ids are plain. */
text *
page_text(const Shape *shape, int64 before, int count, const BoardEntry *entries,
		  const int64 *ranks)
{
	StringInfoData origin;
	KeptPage *kept;
	text *json;

	if (count == 0 || before + count > MAX_KEPT_PLACE ||
		!write_origin(&origin, shape, before, count, entries, ranks))
		return make_text(shape, before, count, entries, ranks);

	/* The first row tells boards apart well enough. */
	kept = &kept_pages[(hash_bytes((const unsigned char *) origin.data,
								   sizeof(PageOrigin) + sizeof(RowOrigin)) +
						count) %
					   KEPT_PAGES];
	if (kept->json != NULL && kept->origin_length == origin.len &&
		memcmp((const char *) kept->json + VARSIZE(kept->json), origin.data, origin.len) == 0)
		return memcpy(palloc(VARSIZE(kept->json)), kept->json, VARSIZE(kept->json));
	json = make_text(shape, before, count, entries, ranks);
	if (VARSIZE(json) <= MAX_KEPT_BYTES)
		keep(kept, json, &origin);
	return json;
}
