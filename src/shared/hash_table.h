/*-------------------------------------------------------------------------
 *
 * hash_table.h
 *	  A hash table in shared memory that grows and shrinks a bucket at a time.
 *
 * The caller allocates the items, compares them, and does the locking.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_HASH_TABLE_H
#define APPROX_RANK_HASH_TABLE_H

#include "shared/memory.h"

/* The first field of every item */
typedef struct HashItem
{
	dsa_pointer next; /* in its bucket */
	uint32 hash;
} HashItem;

/* Zeroes are an empty table.  It may be moved by assignment. */
typedef struct HashTable
{
	dsa_pointer first;	  /* bucket zero, which is all that a few items need */
	dsa_pointer segments; /* an array of pointers to arrays of the other buckets */
	uint32 segment_room;  /* the length of that array */
	uint32 last_bucket;
	Size bytes; /* what the arrays count for in the budget */
} HashTable;

/* One more than the greatest hash */
#define HASH_END (UINT64CONST(1) << 32)

static inline HashItem *
hash_item_next(const HashItem *item)
{
	return memory_address(item->next);
}

extern HashItem *hash_table_bucket(const HashTable *table, uint32 hash);
extern uint64 hash_table_bucket_end(const HashTable *table, uint32 hash);
extern void hash_table_insert(HashTable *table, dsa_pointer item);
extern void hash_table_delete(HashTable *table, dsa_pointer item);
extern void hash_table_adjust(HashTable *table, uint32 items);
extern dsa_pointer hash_table_pop(HashTable *table);

#endif
