/*-------------------------------------------------------------------------
 *
 * cache.c
 *	  The board copies that a backend keeps between statements.
 *
 * The least recently used go first.  A running statement holds references of
 * its own, so eviction never takes a board from it.  A board that pins shared
 * nodes is never kept, so an idle backend holds no shared memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "utils/memutils.h"

#include "read/cache.h"
#include "util/map.h"

#define ENTRY_OVERHEAD 384

typedef struct CacheEntry
{
	dlist_node link;
	CacheKind kind;
	uint64 owner;
	Label label;
	LocalBoard *local;
	Size bytes;
} CacheEntry;

Size cache_limit = (Size) 8 * 1024 * 1024;
uint64 cache_shard_epoch = 0;

static MemoryContext cache_context;
static Map *entries[CACHE_IMAGE + 1];
static dlist_head by_recency = DLIST_STATIC_INIT(by_recency);
static Size cached_bytes;
static int entries_with_trees;

static void
evict(CacheEntry *entry)
{
	dlist_delete(&entry->link);
	cached_bytes -= entry->bytes;
	cache_shard_epoch += entry->kind == CACHE_SHARD;
	entries_with_trees -= entry->local->has_tree;
	map_remove(entries[entry->kind], entry->owner, entry->label);
	local_board_release(entry->local);
	pfree(entry);
}

/* Return a cached board and mark it as recently used, or NULL.  The caller gets no reference. */
LocalBoard *
cache_find(CacheKind kind, uint64 owner, Label label)
{
	CacheEntry *entry = entries[kind] != NULL ? map_get(entries[kind], owner, label) : NULL;

	if (entry == NULL)
		return NULL;
	dlist_move_head(&by_recency, &entry->link);
	return entry->local;
}

/* Drop a board from the cache, if it is there. */
void
cache_remove(CacheKind kind, uint64 owner, Label label)
{
	CacheEntry *entry = entries[kind] != NULL ? map_get(entries[kind], owner, label) : NULL;

	if (entry != NULL)
		evict(entry);
}

/* Cache a board, taking over one of the caller's references, and return it. */
LocalBoard *
cache_store(CacheKind kind, uint64 owner, Label label, LocalBoard *local)
{
	Size bytes =
		board_size(local->board) + board_index_size(local->board) + label.length + ENTRY_OVERHEAD;
	CacheEntry *entry;

	Assert(!local->pins);
	if (cache_context == NULL)
		cache_context = AllocSetContextCreate(TopMemoryContext, "approx_rank board cache",
											  ALLOCSET_DEFAULT_SIZES);
	if (entries[kind] == NULL)
		entries[kind] = map_create(cache_context);
	cache_remove(kind, owner, label);
	while (!dlist_is_empty(&by_recency) && cached_bytes + bytes > cache_limit)
		evict(dlist_tail_element(CacheEntry, link, &by_recency));

	entry = MemoryContextAlloc(cache_context, sizeof(CacheEntry));
	*entry = (CacheEntry){.kind = kind, .owner = owner, .local = local, .bytes = bytes};
	entry->label = map_put(entries[kind], owner, label, entry);
	dlist_push_head(&by_recency, &entry->link);
	cached_bytes += bytes;
	entries_with_trees += local->has_tree;
	return local;
}

/*
 * Let go of the boards that have a tree, which may be large.  Drop all others too
 * if a statement has read very many small ones: they leave blocks that only a
 * reset frees.
 */
void
cache_end_transaction(void)
{
	bool reset = local_board_memory() > 3 * cache_limit;
	dlist_mutable_iter iterator;

	if (reset || entries_with_trees > 0)
	{
		dlist_foreach_modify(iterator, &by_recency)
		{
			CacheEntry *entry = dlist_container(CacheEntry, link, iterator.cur);

			if (reset || entry->local->has_tree)
				evict(entry);
			if (!reset && entries_with_trees == 0)
				break;
		}
	}
	local_board_end_transaction();
	if (reset)
		local_board_free_all();
}
