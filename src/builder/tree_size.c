/*-------------------------------------------------------------------------
 *
 * tree_size.c
 *	  How much shared memory a board's tree will take, before any is allocated.
 *
 * A leaf is as wide as its values need, so the number of entries gives only a bound.
 * For the size itself, the entries are cut into leaves as a bulk load would cut them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "builder/tree_size.h"
#include "shared/memory.h"
#include "tree/tree_node.h"

/* An entry with every column at full width, and its share of the nodes' heads */
#define MOST_ENTRY_BYTES 32

/* A byte id adds this to its own length: a place in a half-full leaf, and a node of its own. */
#define MOST_ID_OVERHEAD 192

typedef struct Measure
{
	Tree tree; /* stays empty */
	Size bytes;
	Size leaves;
	int count;		  /* of the rows that wait for the next leaf */
	bool any_long_id; /* among them */
	LeafRow rows[LEAF_LOADED];
} Measure;

/* Return an upper bound, without reading any entry. */
Size
tree_size_at_most(const BoardSpec *spec, const SortedBoard *board)
{
	if (!board_spec_has_tree(spec))
		return 0;
	return sizeof(Inner) + board->id_bytes +
		   board->listed * (MOST_ENTRY_BYTES + (spec->byte_ids ? MOST_ID_OVERHEAD : 0));
}

/*
 * Count the leaf that the waiting rows make.  With a long id among them they are
 * inserted one by one, so leaves split and stay half full.  If long and short ids are
 * mixed, that errs on the high side.
 */
static void
measure_leaf(Measure *measure)
{
	Size size = memory_charge(leaf_size_for(&measure->tree, measure->rows, measure->count));

	measure->bytes += measure->any_long_id ? size * LEAF_LOADED / (LEAF_MAX / 2) : size;
	measure->leaves += measure->any_long_id ? 2 : 1;
	measure->count = 0;
	measure->any_long_id = false;
}

/* An EntryConsumer that counts an entry.  Of a byte id, only the length matters. */
static void
measure_entry(void *state, const BoardEntry *entry)
{
	Measure *measure = state;
	LeafRow *row = &measure->rows[measure->count++];

	*row = (LeafRow){.entry = *entry};
	row->entry.id.bytes = NULL;
	if (entry->id.length > LEAF_MAX_ID_BYTES)
	{
		measure->bytes += memory_charge(long_id_size(entry->id.length));
		measure->any_long_id = true;
	}
	if (measure->count == LEAF_LOADED)
		measure_leaf(measure);
}

/* Return what the tree's nodes will count for, by reading the listed entries once. */
Size
tree_size_measure(const BoardSpec *spec, const SortedBoard *board)
{
	Measure measure;

	if (!board_spec_has_tree(spec))
		return 0;
	measure = (Measure){.tree.byte_ids = spec->byte_ids};
	board->send_entries(board->source, measure_entry, &measure);
	if (measure.count > 0)
		measure_leaf(&measure);
	for (Size nodes = measure.leaves; nodes > 1;)
	{
		nodes = (nodes + INNER_JOINED - 1) / INNER_JOINED;
		measure.bytes += nodes * memory_charge(sizeof(Inner));
	}
	return measure.bytes;
}
