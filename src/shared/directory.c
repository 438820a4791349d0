/*-------------------------------------------------------------------------
 *
 * directory.c
 *	  A metric's boards in shared memory, by label.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/directory.h"
#include "shared/discard.h"

/* Return a board's node, or NULL if it is absent. */
BoardNode *
directory_find(const Directory *directory, Label label)
{
	uint32 hash = label_hash(label);

	for (HashItem *item = hash_table_bucket(&directory->table, hash); item != NULL;
		 item = hash_item_next(item))
		if (item->hash == hash && label_equal(node_label((BoardNode *) item), label))
			return (BoardNode *) item;
	return NULL;
}

/* Do as many labels have this hash as one slice can list? */
static bool
hash_is_full(const Directory *directory, uint32 hash)
{
	int count = 0;

	for (const HashItem *item = hash_table_bucket(&directory->table, hash); item != NULL;
		 item = hash_item_next(item))
		count += item->hash == hash;
	return count >= SLICE_NODES;
}

/* Count bytes that the directory has gained, or with a negative number lost. */
static void
count_bytes(Directory *directory, int64 change)
{
	directory->bytes += change;
	directory->borrowed = Min(Max(directory->borrowed + change, 0), memory_reserve_used());
}

/* Fit the hash table to the number of nodes, which has just changed by one. */
static void
adjust_table(Directory *directory)
{
	int64 before = (int64) directory->table.bytes;

	hash_table_adjust(&directory->table, directory->nodes);
	count_bytes(directory, (int64) directory->table.bytes - before);
}

/* Add a current, empty board, or return NULL if there is no room for it. */
BoardNode *
directory_add(Directory *directory, Label label)
{
	uint32 hash = label_hash(label);
	dsa_pointer pointer;
	BoardNode *node;

	Assert(directory_find(directory, label) == NULL);
	if (hash_is_full(directory, hash))
		return NULL;
	pointer = memory_allocate(node_size(label.length));
	if (!DsaPointerIsValid(pointer))
		return NULL;
	node = memset(memory_address(pointer), 0, offsetof(BoardNode, label));
	pg_atomic_init_u64(&node->used_at, 0);
	node->item.hash = hash;
	node->self = pointer;
	node->label_length = label.length;
	if (label.length > 0)
		memcpy(node->label, label.bytes, label.length);
	hash_table_insert(&directory->table, pointer);
	directory->nodes++;
	directory_recount(directory, node);
	adjust_table(directory);
	return node;
}

/* Free a node, and discard its block.  The caller sees to what the board's absence then means. */
void
directory_remove(Directory *directory, BoardNode *node)
{
	for (int list = 0; list < NUM_NODE_LISTS; list++)
		directory_unlink(directory, node, list);
	discard_block(&node->block);
	directory_set_stale(directory, node, 0);
	hash_table_delete(&directory->table, node->self);
	directory->nodes--;
	count_bytes(directory, -(int64) node->counted_bytes);
	memory_free(node->self, node_size(node->label_length));
	adjust_table(directory);
}

/* Remove every node, in a time that does not depend on their number.  They are freed later. */
void
directory_clear(Directory *directory)
{
	HashTable table = directory->table;

	directory->table = (HashTable){0};
	directory->nodes = 0;
	directory->stale = 0;
	directory->boards = 0;
	directory->entries = 0;
	directory->bytes = 0;
	directory->borrowed = 0;
	memset(directory->lists, 0, sizeof(directory->lists));
	discard_nodes(table);
}

/* Bring the directory's totals up to date after a node's block has changed. */
void
directory_recount(Directory *directory, BoardNode *node)
{
	Size bytes = memory_charge(node_size(node->label_length)) + block_memory(&node->block);
	int64 entries = node_is_stale(node) || !block_exists(&node->block)
						? 0
						: board_entries(block_board(&node->block));

	count_bytes(directory, (int64) bytes - (int64) node->counted_bytes);
	directory->entries += entries - node->counted_entries;
	directory->boards += (entries > 0) - (node->counted_entries > 0);
	node->counted_bytes = bytes;
	node->counted_entries = (uint32) entries;
}

/* Mark a board as stale since a time, or with zero as current. */
void
directory_set_stale(Directory *directory, BoardNode *node, TimestampTz since)
{
	directory->stale += (since != 0) - node_is_stale(node);
	node->stale_since = since;
	directory_recount(directory, node);
}

/* List the nodes with hashes in [first, end), and return their number; -1 if there is no room. */
static int
list_hashes(const Directory *directory, uint64 first, uint64 end, BoardNode **nodes, int room)
{
	int count = 0;

	for (uint64 hash = first; hash < end; hash = hash_table_bucket_end(&directory->table, hash))
		for (HashItem *item = hash_table_bucket(&directory->table, hash); item != NULL;
			 item = hash_item_next(item))
		{
			if (item->hash < first || item->hash >= end)
				continue;
			if (count == room)
				return -1;
			nodes[count++] = (BoardNode *) item;
		}
	return count;
}

/*
 * List the nodes of the next so many buckets or so, and return their number.
 * Start with *cursor at zero, and go on until it is DIRECTORY_END.  The
 * directory may change between calls: each board that stays is listed once.
 */
int
directory_slice(const Directory *directory, uint64 *cursor, int buckets, BoardNode **nodes,
				int room)
{
	uint64 first = *cursor;
	int count;

	Assert(room >= SLICE_NODES);
	*cursor = Min(first + buckets * HASH_END / (directory->table.last_bucket + 1), DIRECTORY_END);

	/* Where hashes crowd, take a narrower slice.  Those of a single hash always fit. */
	while ((count = list_hashes(directory, first, *cursor, nodes, room)) < 0)
		*cursor = first + (*cursor - first) / 2;
	return count;
}

/* Return the first node of a list, or NULL. */
BoardNode *
directory_first(const Directory *directory, NodeListKind list)
{
	return memory_address(directory->lists[list].first);
}

/* Return the next node of a list, or NULL. */
BoardNode *
directory_next(const BoardNode *node, NodeListKind list)
{
	Assert(node_is_in(node, list));
	return memory_address(node->links[list].next);
}

/* Put a node first or last in a list, unless it is in it already. */
void
directory_link(Directory *directory, BoardNode *node, NodeListKind list, bool first)
{
	NodeList *ends = &directory->lists[list];
	BoardNode *neighbour;

	if (node_is_in(node, list))
		return;
	neighbour = memory_address(first ? ends->first : ends->last);
	node->links[list] =
		first ? (NodeLinks){.next = ends->first} : (NodeLinks){.previous = ends->last};
	node->lists |= 1 << list;
	if (neighbour == NULL)
		ends->first = ends->last = node->self;
	else if (first)
		neighbour->links[list].previous = ends->first = node->self;
	else
		neighbour->links[list].next = ends->last = node->self;
}

/* Take a node out of a list, if it is in it. */
void
directory_unlink(Directory *directory, BoardNode *node, NodeListKind list)
{
	NodeLinks links = node->links[list];
	BoardNode *previous;
	BoardNode *next;

	if (!node_is_in(node, list))
		return;
	previous = memory_address(links.previous);
	next = memory_address(links.next);
	if (previous != NULL)
		previous->links[list].next = links.next;
	else
		directory->lists[list].first = links.next;
	if (next != NULL)
		next->links[list].previous = links.previous;
	else
		directory->lists[list].last = links.previous;
	node->lists &= ~(1 << list);
}
