/*-------------------------------------------------------------------------
 *
 * map.h
 *	  A backend's hash table from a number and a byte string to a pointer.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_MAP_H
#define APPROX_RANK_MAP_H

#include "image/image.h"

typedef struct Map Map;

static inline Label
label_of_string(const char *string)
{
	return (Label){string, strlen(string)};
}

/* The map and its copies of the keys live in "context". */
extern Map *map_create(MemoryContext context);
extern void *map_get(Map *map, uint64 owner, Label label);

/* Returns the map's own copy of the label, valid until it is removed. */
extern Label map_put(Map *map, uint64 owner, Label label, void *value);
extern void map_remove(Map *map, uint64 owner, Label label);

#endif
