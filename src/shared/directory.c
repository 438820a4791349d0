/*-------------------------------------------------------------------------
 *
 * directory.c
 *	  A metric's boards in shared memory, by label.
 *
 * dshash would cost each metric 128 locks that the boards lock makes needless,
 * and it raises an error where we must carry on without memory.
 *
 * A label's home cell comes from the leading bits of its hash.  So the cells are
 * roughly in hash order at any capacity, and a walk can let go of the lock and
 * resume at a hash value without missing a board.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/directory.h"

#define FIRST_CAPACITY 4

typedef struct DirectoryCell
{
	dsa_pointer node; /* invalid in a free cell */
	uint32 hash;
} DirectoryCell;

static DirectoryCell *
cells_of(const Directory *directory)
{
	return memory_address(directory->cells);
}

static uint32
home_cell(uint64 hash, uint32 capacity)
{
	return (uint32) ((hash * capacity) >> 32);
}

static DirectoryCell *
find_cell(const Directory *directory, Label label)
{
	uint32 mask = directory->capacity - 1;
	DirectoryCell *cells;
	uint32 hash;

	if (directory->nodes == 0)
		return NULL;
	cells = cells_of(directory);
	hash = label_hash(label);
	for (uint32 i = home_cell(hash, mask + 1); DsaPointerIsValid(cells[i].node); i = (i + 1) & mask)
		if (cells[i].hash == hash && label_equal(node_label(memory_address(cells[i].node)), label))
			return &cells[i];
	return NULL;
}

BoardNode *
directory_find(const Directory *directory, Label label)
{
	DirectoryCell *cell = find_cell(directory, label);

	return cell != NULL ? memory_address(cell->node) : NULL;
}

static void
put_cell(DirectoryCell *cells, uint32 capacity, DirectoryCell cell)
{
	uint32 i = home_cell(cell.hash, capacity);

	while (DsaPointerIsValid(cells[i].node))
		i = (i + 1) & (capacity - 1);
	cells[i] = cell;
}

/* Move the nodes to so many cells, which may be none.  False if memory is short. */
static bool
resize(Directory *directory, uint32 capacity)
{
	Size old_size = directory->capacity * sizeof(DirectoryCell);
	dsa_pointer old = directory->cells;
	const DirectoryCell *old_cells = cells_of(directory);
	Size size = capacity * sizeof(DirectoryCell);
	dsa_pointer pointer = InvalidDsaPointer;

	if (capacity > 0)
	{
		DirectoryCell *cells;

		pointer = memory_allocate(size);
		if (!DsaPointerIsValid(pointer))
			return false;
		cells = memset(memory_address(pointer), 0, size);
		for (uint32 i = 0; i < directory->capacity; i++)
			if (DsaPointerIsValid(old_cells[i].node))
				put_cell(cells, capacity, old_cells[i]);
	}
	directory->cells = pointer;
	directory->capacity = capacity;
	directory->bytes += memory_charge(size) - memory_charge(old_size);
	if (old_size > 0)
		memory_free(old, old_size);
	return true;
}

/* Give back the cells that many removals have left unused. */
void
directory_shrink(Directory *directory)
{
	uint32 capacity = directory->capacity;

	while (capacity > FIRST_CAPACITY && directory->nodes < capacity / 8)
		capacity /= 2;
	if (directory->nodes == 0)
		capacity = 0;
	if (capacity != directory->capacity)
		(void) resize(directory, capacity);
}

static Size
node_size(uint32 label_length)
{
	return offsetof(BoardNode, label) + label_length;
}

/* Do as many labels have this hash as one slice can list? */
static bool
hash_is_full(const Directory *directory, uint32 hash)
{
	const DirectoryCell *cells = cells_of(directory);
	uint32 mask = directory->capacity - 1;
	int count = 0;

	for (uint32 i = home_cell(hash, mask + 1); DsaPointerIsValid(cells[i].node); i = (i + 1) & mask)
		count += cells[i].hash == hash;
	return count >= SLICE_NODES;
}

/* Add a current, empty board, or return NULL if there is no room for it. */
BoardNode *
directory_add(Directory *directory, Label label)
{
	dsa_pointer pointer;
	BoardNode *node;

	Assert(find_cell(directory, label) == NULL);
	if (directory->nodes >= directory->capacity / 4 * 3 &&
		!resize(directory, Max(directory->capacity * 2, FIRST_CAPACITY)))
		return NULL;
	if (hash_is_full(directory, label_hash(label)))
		return NULL;
	pointer = memory_allocate(node_size(label.length));
	if (!DsaPointerIsValid(pointer))
		return NULL;
	node = memset(memory_address(pointer), 0, offsetof(BoardNode, label));
	pg_atomic_init_u64(&node->used_at, 0);
	node->self = pointer;
	node->label_length = label.length;
	if (label.length > 0)
		memcpy(node->label, label.bytes, label.length);
	put_cell(cells_of(directory), directory->capacity, (DirectoryCell){pointer, label_hash(label)});
	directory->nodes++;
	directory_recount(directory, node);
	return node;
}

/* Free a node and its block.  The caller sees to what its absence then means. */
void
directory_remove(Directory *directory, BoardNode *node)
{
	DirectoryCell *cells = cells_of(directory);
	uint32 mask = directory->capacity - 1;
	uint32 gap = find_cell(directory, node_label(node)) - cells;

	for (int list = 0; list < NUM_NODE_LISTS; list++)
		directory_unlink(directory, node, list);
	block_free(&node->block);
	directory_set_stale(directory, node, 0);
	directory->bytes -= node->counted_bytes;

	/* Close the gap by moving back the cells that had probed past it. */
	for (uint32 i = (gap + 1) & mask; DsaPointerIsValid(cells[i].node); i = (i + 1) & mask)
		if (((i - home_cell(cells[i].hash, mask + 1)) & mask) >= ((i - gap) & mask))
		{
			cells[gap] = cells[i];
			gap = i;
		}
	cells[gap] = (DirectoryCell){InvalidDsaPointer, 0};
	directory->nodes--;
	memory_free(node->self, node_size(node->label_length));
}

/* Bring the directory's totals up to date after a node's block has changed. */
void
directory_recount(Directory *directory, BoardNode *node)
{
	Size bytes = memory_charge(node_size(node->label_length)) + block_memory(&node->block);
	int64 entries = node_is_stale(node) || !block_exists(&node->block)
						? 0
						: board_entries(block_board(&node->block));

	directory->bytes += bytes - node->counted_bytes;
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
	const DirectoryCell *all = cells_of(directory);
	uint32 capacity = directory->capacity;
	uint32 start = home_cell(first, capacity);
	uint32 last = home_cell(end - 1, capacity);
	int count = 0;

	for (uint32 step = 0; step < capacity; step++)
	{
		const DirectoryCell *cell = &all[(start + step) & (capacity - 1)];

		if (!DsaPointerIsValid(cell->node) && start + step >= last)
			break;
		if (!DsaPointerIsValid(cell->node) || cell->hash < first || cell->hash >= end)
			continue;
		if (count == room)
			return -1;
		nodes[count++] = memory_address(cell->node);
	}
	return count;
}

/*
 * List the nodes at home in the next so many cells, and return their number.
 * Start with *cursor at zero, and go on until it is DIRECTORY_END.  The
 * directory may change between calls: each board that stays is listed once.
 */
int
directory_slice(const Directory *directory, uint64 *cursor, int cells, BoardNode **nodes, int room)
{
	uint32 capacity = directory->capacity;
	uint64 first = *cursor;
	int count;

	Assert(room >= SLICE_NODES);
	*cursor = DIRECTORY_END;
	if (directory->nodes == 0)
		return 0;
	*cursor = Min(((uint64) home_cell(first, capacity) + cells) * (DIRECTORY_END / capacity),
				  DIRECTORY_END);

	/* Where hashes crowd, take a narrower slice.  Those of a single hash always fit. */
	while ((count = list_hashes(directory, first, *cursor, nodes, room)) < 0)
		*cursor = first + (*cursor - first) / 2;
	return count;
}

BoardNode *
directory_first(const Directory *directory, NodeListKind list)
{
	return memory_address(directory->lists[list].first);
}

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
	node->links[list] = first ? (NodeLinks){InvalidDsaPointer, ends->first}
							  : (NodeLinks){ends->last, InvalidDsaPointer};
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
	*(previous != NULL ? &previous->links[list].next : &directory->lists[list].first) = links.next;
	*(next != NULL ? &next->links[list].previous : &directory->lists[list].last) = links.previous;
	node->lists &= ~(1 << list);
}
