/*-------------------------------------------------------------------------
 *
 * directory.c
 *	  A metric's boards in shared memory, by label.
 *
 * dshash would cost each metric 128 locks that the slot's lock makes needless,
 * and it raises an error where we must carry on without memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "shared/control.h"
#include "shared/directory.h"
#include "shared/memory.h"
#include "shared/settings.h"

#define FIRST_CAPACITY 4

static uint32
hash_label(Label label)
{
	return label.length == 0 ? 0
							 : hash_bytes((const unsigned char *) label.bytes, (int) label.length);
}

static DirectoryCell *
cells_of(const Directory *directory)
{
	return memory_address(directory->cells);
}

BoardNode *
directory_node(const DirectoryCell *cell)
{
	return memory_address(cell->node);
}

static DirectoryCell *
find_cell(const Directory *directory, Label label)
{
	uint32 mask = directory->capacity - 1;
	DirectoryCell *cells;
	uint32 hash;

	if (directory->boards == 0)
		return NULL;
	cells = cells_of(directory);
	hash = hash_label(label);
	for (uint32 i = hash & mask; DsaPointerIsValid(cells[i].node); i = (i + 1) & mask)
		if (cells[i].hash == hash && label_equal(node_label(directory_node(&cells[i])), label))
			return &cells[i];
	return NULL;
}

static DirectoryCell *
free_cell(DirectoryCell *cells, uint32 capacity, uint32 hash)
{
	uint32 i = hash & (capacity - 1);

	while (DsaPointerIsValid(cells[i].node))
		i = (i + 1) & (capacity - 1);
	return &cells[i];
}

static bool
double_capacity(Directory *directory)
{
	Directory old = *directory;
	uint32 capacity = Max(old.capacity * 2, FIRST_CAPACITY);
	Size size = capacity * sizeof(DirectoryCell);
	dsa_pointer pointer = memory_allocate(size);
	DirectoryCell *cells;
	DirectoryCell *cell;
	uint32 position = 0;

	if (!DsaPointerIsValid(pointer))
		return false;
	cells = memset(memory_address(pointer), 0, size);
	while ((cell = directory_next(&old, &position)) != NULL)
		*free_cell(cells, capacity, cell->hash) = *cell;
	directory->cells = pointer;
	directory->capacity = capacity;
	directory->bytes += memory_charge(size) - memory_charge(old.capacity * sizeof(DirectoryCell));
	if (old.capacity > 0)
		memory_free(old.cells, old.capacity * sizeof(DirectoryCell));
	return true;
}

static dsa_pointer
new_node(Directory *directory, Label label, Size board_bytes)
{
	Size size = MAXALIGN(offsetof(BoardNode, label) + label.length) + board_bytes;
	dsa_pointer pointer = memory_allocate(size);
	BoardNode *node;

	if (!DsaPointerIsValid(pointer))
		return pointer;
	node = memory_address(pointer);
	node->identity = control_new_identity();
	node->version = 0;
	node->changed_at = directory->clock;
	node->published_through = directory->published_through;
	node->size = size;
	node->label_length = label.length;
	if (label.length > 0)
		memcpy(node->label, label.bytes, label.length);
	directory->bytes += memory_charge(size);
	return pointer;
}

static void
free_node(Directory *directory, dsa_pointer pointer)
{
	Size size = ((BoardNode *) memory_address(pointer))->size;

	directory->bytes -= memory_charge(size);
	memory_free(pointer, size);
}

static void
note_change(Directory *directory, DirectoryCell *cell, BoardNode *node, uint32 flags)
{
	node->version++;
	node->changed_at = directory->clock;
	if ((cell->flags & flags) != flags)
	{
		if (!(cell->flags & BOARD_UNPUBLISHED))
			node->published_through = directory->published_through;
		cell->flags |= flags;
	}
	directory->flags |= flags;
}

static void
replace_node(Directory *directory, DirectoryCell *cell, dsa_pointer pointer)
{
	dsa_pointer old = cell->node;
	TimestampTz published_through = directory_node(cell)->published_through;

	cell->node = pointer;
	directory_node(cell)->published_through = published_through;
	note_change(directory, cell, directory_node(cell), BOARD_ALL_FLAGS);
	free_node(directory, old);
}

/* Closes the gap by moving back the cells that had probed past it. */
static void
remove_board(Directory *directory, DirectoryCell *cell)
{
	DirectoryCell *cells = cells_of(directory);
	uint32 mask = directory->capacity - 1;
	uint32 gap = cell - cells;
	dsa_pointer node = cell->node;

	for (uint32 i = (gap + 1) & mask; DsaPointerIsValid(cells[i].node); i = (i + 1) & mask)
		if (((i - cells[i].hash) & mask) >= ((i - gap) & mask))
		{
			cells[gap] = cells[i];
			gap = i;
		}
	cells[gap] = (DirectoryCell){InvalidDsaPointer, 0, 0};
	directory->boards--;
	directory->flags |= DIRECTORY_LOST_BOARD;
	free_node(directory, node);
}

void
directory_init(Directory *directory, const BoardSpec *spec, bool labelled)
{
	*directory = (Directory){.spec = *spec,
							 .flags = BOARD_ALL_FLAGS | DIRECTORY_LOST_BOARD,
							 .labelled = labelled,
							 .clock = PG_UINT64_MAX};
}

/* Empties it first, so that an error half way leaks and no more. */
void
directory_free(Directory *directory)
{
	Directory old = *directory;
	DirectoryCell *cell;
	uint32 position = 0;

	directory_init(directory, &old.spec, old.labelled);
	while ((cell = directory_next(&old, &position)) != NULL)
		free_node(&old, cell->node);
	if (old.capacity > 0)
		memory_free(old.cells, old.capacity * sizeof(DirectoryCell));
}

BoardNode *
directory_find(const Directory *directory, Label label)
{
	DirectoryCell *cell = find_cell(directory, label);

	return cell != NULL ? directory_node(cell) : NULL;
}

/* Start with *position at zero; NULL after the last board. */
DirectoryCell *
directory_next(const Directory *directory, uint32 *position)
{
	DirectoryCell *cells = directory->capacity > 0 ? cells_of(directory) : NULL;

	while (cells != NULL && *position < directory->capacity)
	{
		DirectoryCell *cell = &cells[(*position)++];

		if (DsaPointerIsValid(cell->node))
			return cell;
	}
	return NULL;
}

/* Makes room for a new board, which the caller fills with so many entries. */
DirectoryResult
directory_add(Directory *directory, Label label, Size size, int64 entries, Board **board)
{
	DirectoryCell cell = {InvalidDsaPointer, hash_label(label), BOARD_ALL_FLAGS};

	if (directory->boards >= MAX_BOARDS)
		return DIRECTORY_TOO_MANY_BOARDS;
	if (directory->boards >= directory->capacity / 4 * 3 && !double_capacity(directory))
		return DIRECTORY_NO_MEMORY;
	cell.node = new_node(directory, label, size);
	if (!DsaPointerIsValid(cell.node))
		return DIRECTORY_NO_MEMORY;
	*free_cell(cells_of(directory), directory->capacity, cell.hash) = cell;
	directory->boards++;
	directory->entries += entries;
	directory->flags |= BOARD_ALL_FLAGS;
	*board = node_board(directory_node(&cell));
	return DIRECTORY_OK;
}

static DirectoryResult
add_entry(Directory *directory, DirectoryCell *cell, Board *board, const BoardEntry *entry)
{
	BoardResult result;

	while ((result = board_add(board, entry)) == BOARD_NEEDS_ROOM)
	{
		dsa_pointer grown =
			new_node(directory, node_label(directory_node(cell)), board_grown_size(board, entry));

		if (!DsaPointerIsValid(grown))
			return DIRECTORY_NO_MEMORY;
		board_grow(node_board(memory_address(grown)), board, entry);
		replace_node(directory, cell, grown);
		board = node_board(directory_node(cell));
	}
	return result == BOARD_OK ? DIRECTORY_OK : DIRECTORY_BOARD_FULL;
}

static DirectoryResult
apply_to_cell(Directory *directory, DirectoryCell *cell, const Change *change)
{
	BoardEntry entry = change_entry(change);
	dsa_pointer pointer = cell->node;
	BoardNode *node = directory_node(cell);
	Board *board = node_board(node);
	uint64 top_version = board_top_version(board);

	if (change->adds)
	{
		DirectoryResult result = add_entry(directory, cell, board, &entry);

		if (result != DIRECTORY_OK)
			return result;
	}
	else if (board_remove(board, &entry) != BOARD_OK)
		return DIRECTORY_ENTRY_MISSING;

	directory->entries += change->adds ? 1 : -1;
	if (cell->node != pointer)
		return DIRECTORY_OK;
	if (board_entries(board) == 0)
		remove_board(directory, cell);
	else if (board_top_version(board) != top_version)
		note_change(directory, cell, node, BOARD_ALL_FLAGS);
	else
		note_change(directory, cell, node, BOARD_UNINSPECTED | BOARD_UNPUBLISHED);
	return DIRECTORY_OK;
}

/* After any failure the directory is good only for directory_free(). */
DirectoryResult
directory_apply(Directory *directory, const Change *change)
{
	Label label = change_label(change);
	DirectoryCell *cell = find_cell(directory, label);

	if (cell == NULL)
	{
		Board *board;
		DirectoryResult result;

		if (!change->adds)
			return DIRECTORY_ENTRY_MISSING;
		result = directory_add(directory, label, board_empty_size(&directory->spec), 0, &board);
		if (result != DIRECTORY_OK)
			return result;
		board_init(board, &directory->spec);
		cell = find_cell(directory, label);
	}
	return apply_to_cell(directory, cell, change);
}

/* Lengthens top lists from "part", whose boards hold the best entries of ours. */
DirectoryResult
directory_refill(Directory *directory, const Directory *part)
{
	DirectoryCell *part_cell;
	uint32 position = 0;

	while ((part_cell = directory_next(part, &position)) != NULL)
	{
		Label label = node_label(directory_node(part_cell));
		Board *best = node_board(directory_node(part_cell));
		DirectoryCell *cell = find_cell(directory, label);
		Board *board;
		dsa_pointer refilled;

		if (cell == NULL)
			return DIRECTORY_ENTRY_MISSING;
		board = node_board(directory_node(cell));
		refilled = new_node(directory, label, board_refill_size(board, best));
		if (!DsaPointerIsValid(refilled))
			return DIRECTORY_NO_MEMORY;
		if (!board_refill(node_board(memory_address(refilled)), board, best))
		{
			free_node(directory, refilled);
			return DIRECTORY_ENTRY_MISSING;
		}
		replace_node(directory, cell, refilled);
	}
	return DIRECTORY_OK;
}

bool
directory_same_contents(const Directory *a, const Directory *b)
{
	DirectoryCell *cell;
	uint32 position = 0;

	if (a->boards != b->boards || a->entries != b->entries)
		return false;
	while ((cell = directory_next(a, &position)) != NULL)
	{
		BoardNode *node = directory_node(cell);
		BoardNode *other = directory_find(b, node_label(node));

		if (other == NULL || board_digest(node_board(node)) != board_digest(node_board(other)))
			return false;
	}
	return true;
}
