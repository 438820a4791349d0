/*-------------------------------------------------------------------------
 *
 * tree_measure.c
 *	  How much memory a bulk load will take, before any is allocated.
 *
 * A leaf is as wide as its values need, so the number of entries gives only a bound.
 * For the size itself, the entries are cut into leaves as the load would cut them.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "tree/tree_node.h"

/* An entry with every column at full width, and its share of the nodes' heads */
#define MOST_ENTRY_BYTES 32

/* A byte id adds this to its own length: a place in a half-full leaf, and a node of its own. */
#define MOST_ID_OVERHEAD 192

/* Returns an upper bound for a tree of this kind, without reading any entry. */
Size
tree_measure_at_most(const Tree *tree, Size entries, Size id_bytes)
{
	return inner_size(tree) + id_bytes +
		   entries * (MOST_ENTRY_BYTES + (tree->byte_ids ? MOST_ID_OVERHEAD : 0));
}

/* Starts to measure the load of an empty tree. */
void
tree_measure_begin(TreeMeasure *measure, const Tree *tree, Size (*charge)(Size size))
{
	memset(measure, 0, offsetof(TreeMeasure, rows));
	measure->tree = *tree;
	measure->charge = charge;
}

/*
 * Counts the leaf that the waiting rows make.  With a long id among them they are
 * inserted one by one, so leaves split and stay half full.  If long and short ids are
 * mixed, that errs on the high side.
 */
static void
measure_leaf(TreeMeasure *measure)
{
	Size size = measure->charge(leaf_size_for(&measure->tree, measure->rows, measure->count));

	measure->bytes += measure->any_long_id ? size * LEAF_LOADED / (LEAF_MAX / 2) : size;
	measure->leaves += measure->any_long_id ? 2 : 1;
	measure->count = 0;
	measure->any_long_id = false;
}

/* Counts the next entry in list order.  Of a byte id, only the length matters. */
void
tree_measure_entry(TreeMeasure *measure, const BoardEntry *entry)
{
	LeafRow *row = &measure->rows[measure->count++];

	*row = (LeafRow){.entry = *entry};
	row->entry.id.bytes = NULL;
	if (entry->id.length > LEAF_MAX_ID_BYTES)
	{
		measure->bytes += measure->charge(long_id_size(entry->id.length));
		measure->any_long_id = true;
	}
	if (measure->count == LEAF_LOADED)
		measure_leaf(measure);
}

/* Returns what all of the nodes will count for. */
Size
tree_measure_end(TreeMeasure *measure)
{
	if (measure->count > 0)
		measure_leaf(measure);
	for (Size nodes = measure->leaves; nodes > 1;)
	{
		nodes = (nodes + INNER_JOINED - 1) / INNER_JOINED;
		measure->bytes += nodes * measure->charge(inner_size(&measure->tree));
	}
	return measure->bytes;
}
