/*-------------------------------------------------------------------------
 *
 * source.c
 *	  The servers whose images of a metric are here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "common/hashfn.h"
#include "utils/memutils.h"

#include "metric/catalog.h"
#include "sources/codec.h"
#include "sources/source.h"
#include "util/map.h"

/* The cache needs a limit, because names that are no metric's are cached too. */
#define MAX_CACHED_METRICS (2 * MAX_METRICS)

typedef struct CachedSources
{
	uint64 epochs[STORE_ATTACHMENTS + 1]; /* store_epochs when it was loaded */
	bool standby;
	bool reads_images; /* if not, a change to the images cannot affect it */
	List *sources;
} CachedSources;

static MemoryContext cache_context;
static Map *cache;
static int cached_metrics;

/* Return the name under which this server publishes. */
const char *
source_own_name(void)
{
	if (setting_source_name[0] != '\0')
		return setting_source_name;
	return psprintf(UINT64_FORMAT, GetSystemIdentifier());
}

/* Return true if the row is one of that source's images. */
bool
source_owns_row(const Source *source, const ImageRow *row)
{
	return source->own != row->received && strcmp(source->name, row->source) == 0;
}

/* Return the list's source of that name and kind, appending a new one if need be. */
static Source *
find_or_add(List **sources, const char *metric, const char *name, bool own)
{
	Source *source;
	ListCell *cell;

	foreach(cell, *sources)
	{
		source = lfirst(cell);
		if (source->own == own && strcmp(source->name, name) == 0)
			return source;
	}
	source = palloc0(sizeof(Source));
	strlcpy(source->name, name, sizeof(source->name));
	source->own = own;
	source->identity =
		hash_bytes_extended((const unsigned char *) metric, (int) strlen(metric), own);
	source->identity =
		hash_bytes_extended((const unsigned char *) name, (int) strlen(name), source->identity);
	*sources = lappend(*sources, source);
	return source;
}

typedef struct HeadSearch
{
	List *sources;
	bool standby;
	bool counted_only;
} HeadSearch;

/* Fill in a source from its head row. Only a source that counts gets its header decoded. */
static void
visit_head(const ImageRow *row, void *state)
{
	HeadSearch *search = state;
	Source *source = find_or_add(&search->sources, row->metric, row->source, !row->received);
	List *boards;

	Assert(row->part.length == 0);
	source->present = true;
	source->definition = row->definition;
	source->as_of = row->as_of;
	source->boards = row->boards;
	source->entries = row->entries;
	if (search->counted_only && (source->attached || (source->own && search->standby)))
		source->damage = codec_decode(row->image, &source->header, &boards);
}

/* Read a metric's sources from the attachments and the head rows. */
static List *
load_sources(const char *metric, HeadSearch search)
{
	List *attachments = store_attachments(metric);
	ListCell *cell;

	foreach(cell, attachments)
	{
		const Attachment *attachment = lfirst(cell);
		Source *source = find_or_add(&search.sources, metric, attachment->source, false);

		source->attached = true;
		source->attached_to = attachment->relid;
	}
	if (attachments != NIL || search.standby || !search.counted_only)
		store_visit(metric, &HEAD_PART, visit_head, &search);
	return search.sources;
}

/* Return every source that has an image here or is attached, without their headers. */
List *
source_list(const char *metric)
{
	return load_sources(metric, (HeadSearch){0});
}

/*
 * Keep a metric's own rows of other source names as received ones, if a
 * subscription may bring changes to them.
 *
 * A standby that was made a subscriber, as by pg_createsubscriber, has its old
 * primary's rows as its own.  Were they deleted like those of a former name, the
 * subscription's updates would find no row, and be lost.
 */
void
source_keep_inherited(const char *metric)
{
	List *sources = catalog_is_subscribed(store_table(STORE_IMAGES)) ? source_list(metric) : NIL;
	ListCell *cell;

	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);

		if (source->own && strcmp(source->name, source_own_name()) != 0)
		{
			SqlSession session = store_begin_write();

			store_disown(metric, source->name);
			sql_end(session);
		}
	}
}

/* Return the metric's cache entry, which is zeroed if new. A full cache is emptied first. */
static CachedSources *
find_cached(const char *metric)
{
	CachedSources *cached;

	if (cache_context == NULL)
		cache_context =
			AllocSetContextCreate(TopMemoryContext, "approx_rank sources", ALLOCSET_SMALL_SIZES);
	cached = cache != NULL ? map_get(cache, 0, label_of_string(metric)) : NULL;
	if (cached != NULL)
		return cached;
	if (cache == NULL || cached_metrics++ == MAX_CACHED_METRICS)
	{
		cache = NULL;
		cached_metrics = 0;
		MemoryContextReset(cache_context);
		cache = map_create(cache_context);
	}
	cached = MemoryContextAllocZero(cache_context, sizeof(CachedSources));
	map_put(cache, 0, label_of_string(metric), cached);
	return cached;
}

/*
 * Refill a cache entry. The epochs are taken first, so that a change during the
 * scan causes another reload.
 */
static void
reload(CachedSources *cached, const char *metric, bool standby)
{
	CachedSources loaded = {{store_epochs[STORE_IMAGES], store_epochs[STORE_ATTACHMENTS]}, standby};
	List *sources = load_sources(metric, (HeadSearch){NIL, standby, true});
	MemoryContext caller = MemoryContextSwitchTo(cache_context);
	ListCell *cell;

	loaded.reads_images = standby || sources != NIL;
	foreach(cell, sources)
	{
		const Source *source = lfirst(cell);

		if (source->attached || (source->own && standby))
			loaded.sources =
				lappend(loaded.sources, memcpy(palloc(sizeof(Source)), source, sizeof(Source)));
	}
	MemoryContextSwitchTo(caller);
	list_free_deep(cached->sources);
	*cached = loaded;
}

/*
 * Return the sources whose entries count in this server's ranks, whether or not
 * their images have arrived: those attached, and on a standby its primary.
 */
List *
source_list_counted(const char *metric, bool standby)
{
	CachedSources *cached = find_cached(metric);

	if (cached->epochs[STORE_ATTACHMENTS] != store_epochs[STORE_ATTACHMENTS] ||
		cached->standby != standby ||
		(cached->reads_images && cached->epochs[STORE_IMAGES] != store_epochs[STORE_IMAGES]))
		reload(cached, metric, standby);
	return cached->sources;
}
