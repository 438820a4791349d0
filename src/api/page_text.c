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
#include "types/order.h"
#include "types/score.h"
#include "types/value.h"

/* So many pages are kept, if they end by this place and their text has at most so many bytes. */
#define KEPT_PAGES 64
#define MAX_KEPT_PLACE 1000
#define MAX_KEPT_BYTES 16384

/* A text, and all that it was made from.  The ids' bytes and the text follow the entries. */
typedef struct KeptPage
{
	int references; /* kept_pages has one, and so has each result that is still in use */
	text *json;
	Shape shape;
	Window window;
	BoardEntry entries[FLEXIBLE_ARRAY_MEMBER];
} KeptPage;

static KeptPage *kept_pages[KEPT_PAGES];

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
make_text(const Shape *shape, const Window *window)
{
	int64 rank = 0;
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoSpaces(&json, VARHDRSZ);
	appendStringInfoChar(&json, '[');
	for (int64 i = 0; i < window->count; i++)
	{
		const BoardEntry *entry = &window->entries[i];

		CHECK_FOR_INTERRUPTS();
		rank = pages_rank_at(shape, window, i, rank);
		append_integer(&json, i > 0 ? ",{\"place\":" : "{\"place\":", window->before + i + 1);
		append_integer(&json, ",\"rank\":", rank);
		appendStringInfoString(&json, ",\"id\":");
		escape_json(&json, text_to_cstring(value_to_text(shape->id_type, entry_id(shape, entry))));
		appendStringInfoString(&json, ",\"score\":");
		append_score(&json, shape, entry->key);
		appendStringInfoChar(&json, '}');
	}
	appendStringInfoChar(&json, ']');
	SET_VARSIZE(json.data, json.len);
	return (text *) json.data;
}

static inline bool
same_entry(const BoardEntry *a, const BoardEntry *b)
{
	return a->key == b->key && a->id.number == b->id.number && a->id.length == b->id.length &&
		   a->tie.value == b->tie.value && a->tie.is_null == b->tie.is_null &&
		   (a->id.length == 0 || memcmp(a->id.bytes, b->id.bytes, a->id.length) == 0);
}

static bool
was_made_from(const KeptPage *kept, const Shape *shape, const Window *window)
{
	if (kept->window.count != window->count || kept->window.before != window->before ||
		kept->window.better != window->better || !shape_equal(&kept->shape, shape))
		return false;
	for (int64 i = 0; i < window->count; i++)
		if (!same_entry(&kept->entries[i], &window->entries[i]))
			return false;
	return true;
}

/* Return a lasting copy of a text and its window, with one reference. */
static KeptPage *
new_kept_page(const text *json, const Shape *shape, const Window *window)
{
	Size text_at = offsetof(KeptPage, entries) + window->count * sizeof(BoardEntry);
	Size size = text_at + VARSIZE(json);
	KeptPage *kept;
	char *ids;

	for (int64 i = 0; i < window->count; i++)
		size += window->entries[i].id.length;
	kept = MemoryContextAlloc(TopMemoryContext, size);
	kept->references = 1;
	kept->json = memcpy((char *) kept + text_at, json, VARSIZE(json));
	kept->shape = *shape;
	kept->window = *window;
	kept->window.entries =
		memcpy(kept->entries, window->entries, window->count * sizeof(BoardEntry));
	ids = (char *) kept->json + VARSIZE(json);
	for (int64 i = 0; i < window->count; i++)
	{
		BoardId *id = &kept->entries[i].id;

		if (id->length > 0)
			id->bytes = memcpy(ids, id->bytes, id->length);
		ids += id->length;
	}
	return kept;
}

static void
release(void *page)
{
	KeptPage *kept = page;

	if (--kept->references == 0)
		pfree(kept);
}

/* Return a kept text itself.  It lasts as long as a copy in the current context would. */
static text *
lend(KeptPage *kept)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	*callback = (MemoryContextCallback){.func = release, .arg = kept};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
	kept->references++;
	return kept->json;
}

/* Return where a page that is not empty would be kept.  Its first entry tells boards apart. */
static KeptPage **
find_place(const Shape *shape, const Window *window)
{
	uint64 hash = board_entry_digest(&window->entries[0]) + window->count * MAX_KEPT_PLACE +
				  window->before + shape->score_type;

	return &kept_pages[murmurhash32((uint32) hash) % KEPT_PAGES];
}

/* Return an array with an object for each of a window's entries.  The caller must not free it. */
text *
page_text(const Shape *shape, const Window *window)
{
	KeptPage **place;
	KeptPage *old;
	text *json;

	if (window->count == 0)
		return cstring_to_text("[]");
	if (window->before + window->count > MAX_KEPT_PLACE)
		return make_text(shape, window);
	place = find_place(shape, window);
	old = *place;
	if (old != NULL && was_made_from(old, shape, window))
		return lend(old);
	json = make_text(shape, window);
	if (VARSIZE(json) > MAX_KEPT_BYTES)
		return json;
	*place = new_kept_page(json, shape, window);
	if (old != NULL)
		release(old);
	return json;
}
