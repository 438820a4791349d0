/*-------------------------------------------------------------------------
 *
 * map.c
 *	  A backend's hash table from a number and a byte string to a pointer.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "util/map.h"

typedef struct MapKey
{
	uint64 owner;
	Label label;
} MapKey;

typedef struct MapCell
{
	MapKey key;
	void *value;
	uint32 hash;
	char status;
} MapCell;

static inline uint32
hash_key(MapKey key)
{
	uint32 hash = murmurhash32((uint32) (key.owner ^ (key.owner >> 32)));

	if (key.label.length > 0)
		hash ^= hash_bytes((const unsigned char *) key.label.bytes, (int) key.label.length);
	return hash;
}

#define SH_PREFIX cells
#define SH_ELEMENT_TYPE MapCell
#define SH_KEY_TYPE MapKey
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_key(key)
#define SH_EQUAL(table, a, b) ((a).owner == (b).owner && label_equal((a).label, (b).label))
#define SH_STORE_HASH
#define SH_GET_HASH(table, cell) ((cell)->hash)
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Map
{
	cells_hash *cells;
	MapCell *last; /* found by the last look-up, if no cell has moved since */
};

Map *
map_create(MemoryContext context)
{
	Map *map = MemoryContextAlloc(context, sizeof(Map));

	*map = (Map){cells_create(context, 8, NULL), NULL};
	return map;
}

void *
map_get(Map *map, uint64 owner, Label label)
{
	MapCell *cell = map->last;

	if (cell == NULL || cell->key.owner != owner || !label_equal(cell->key.label, label))
		cell = map->last = cells_lookup(map->cells, (MapKey){owner, label});
	return cell != NULL ? cell->value : NULL;
}

Label
map_put(Map *map, uint64 owner, Label label, void *value)
{
	MapCell *cell = cells_lookup(map->cells, (MapKey){owner, label});

	if (cell == NULL)
	{
		char *bytes = MemoryContextAlloc(map->cells->ctx, label.length);
		bool found;

		if (label.length > 0)
			memcpy(bytes, label.bytes, label.length);
		map->last = NULL;
		cell = cells_insert(map->cells, (MapKey){owner, {bytes, label.length}}, &found);
	}
	cell->value = value;
	return cell->key.label;
}

void
map_remove(Map *map, uint64 owner, Label label)
{
	MapCell *cell = cells_lookup(map->cells, (MapKey){owner, label});

	if (cell != NULL)
	{
		void *bytes = unconstify(char *, cell->key.label.bytes);

		map->last = NULL;
		cells_delete_item(map->cells, cell);
		pfree(bytes);
	}
}
