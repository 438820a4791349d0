/*-------------------------------------------------------------------------
 *
 * tree_leaf.c
 *	  Packing entries into a tree's leaves, and unpacking them.
 *
 *-------------------------------------------------------------------------
 */
#include "c.h"

#include "port/pg_bitutils.h"
#include "tree/tree_node.h"

/* Some of the size classes in dsa.c.  Few of them keep few superblocks in use. */
static const uint16 leaf_sizes[] = {80,	  128,	192,  256,	384,  512,	640,  768,	896,  1024,
									1280, 1560, 1816, 2048, 2616, 3120, 3640, 4096, 5456, 7280};

/* A new leaf has room for as many rows again, but for no more than this many bytes of them. */
#define MAX_SPARE_BYTES 192

/* A leaf is worth shrinking if it then still has room for so many rows more than a new one. */
#define ROOMY_ROWS 4

/* The values that a new leaf must be able to hold. */
typedef struct Ranges
{
	uint64 least[LEAF_COLUMNS];
	uint64 most[LEAF_COLUMNS];
	uint32 id_room;
} Ranges;

/* The value of COLUMN_ID.  Numbers are offset so that those around zero lie close together. */
static inline uint64
id_column(bool byte_ids, const BoardId *id)
{
	return byte_ids ? id->length : (uint64) id->number ^ BOARD_KEY_SIGN;
}

/* The bytes that an id takes behind a row's columns. */
static inline uint32
id_room(const BoardId *id)
{
	return id->length > LEAF_MAX_ID_BYTES ? sizeof(NodeRef) : id->length;
}

/* Returns the size of a leaf with this many rows. */
static Size
bytes_for_rows(const Leaf *leaf, int rows)
{
	return offsetof(Leaf, rows) + (Size) rows * leaf->row_size + sizeof(uint64);
}

/* Returns the least size of leaf that has so many bytes. */
static uint32
size_class(Size wanted)
{
	int size = 0;

	Assert(wanted <= leaf_sizes[lengthof(leaf_sizes) - 1]);
	while (leaf_sizes[size] < wanted)
		size++;
	return leaf_sizes[size];
}

/* Reads a row as an entry. */
static inline void
read_entry(const Leaf *leaf, int row, BoardEntry *entry)
{
	uint64 id = leaf_value(leaf, row, COLUMN_ID);

	entry->key = leaf_value(leaf, row, COLUMN_KEY);
	entry->tie.is_null = leaf_value(leaf, row, COLUMN_TIE_IS_NULL) != 0;
	entry->tie.value = entry->tie.is_null ? 0 : leaf_value(leaf, row, COLUMN_TIE);
	if (!leaf->byte_ids)
		entry->id = (BoardId){.number = (int64) (id ^ BOARD_KEY_SIGN)};
	else if (id > LEAF_MAX_ID_BYTES)
		entry->id = (BoardId){0, ((LongId *) node_at(leaf_long_id(leaf, row)))->bytes, (uint32) id};
	else
		entry->id = (BoardId){0, leaf_row(leaf, row) + leaf->offsets[LEAF_COLUMNS], (uint32) id};
}

/* Reads rows as entries, whose byte ids point into the nodes. */
void
leaf_read(const Leaf *leaf, int first, int count, BoardEntry *out)
{
	Assert(first >= 0 && first + count <= leaf->node.count);
	for (int i = 0; i < count; i++)
		read_entry(leaf, first + i, &out[i]);
}

/* Like leaf_read(), for leaf_new().  Takes no references. */
void
leaf_unpack(const Leaf *leaf, int first, int count, LeafRow *out)
{
	for (int i = 0; i < count; i++)
	{
		read_entry(leaf, first + i, &out[i].entry);
		out[i].long_id = leaf_long_id(leaf, first + i);
	}
}

/* Widens a column's range to hold a value. */
static inline void
include_value(Ranges *ranges, LeafColumn column, uint64 value)
{
	ranges->least[column] = Min(ranges->least[column], value);
	ranges->most[column] = Max(ranges->most[column], value);
}

/* Widens the ranges to hold an entry. */
static inline void
include_entry(Ranges *ranges, bool byte_ids, const BoardEntry *entry)
{
	include_value(ranges, COLUMN_KEY, entry->key);
	if (!entry->tie.is_null)
		include_value(ranges, COLUMN_TIE, entry->tie.value);
	include_value(ranges, COLUMN_TIE_IS_NULL, entry->tie.is_null);
	include_value(ranges, COLUMN_ID, id_column(byte_ids, &entry->id));
	ranges->id_room = Max(ranges->id_room, id_room(&entry->id));
}

/*
 * Chooses a new leaf's bases, widths and size, so that it holds these rows and some
 * more.  "coming" is an entry that it must accept next, or NULL.
 */
static void
plan_leaf(Leaf *header, bool byte_ids, const LeafRow *rows, int count, const BoardEntry *coming)
{
	Ranges ranges = {0};
	Size wanted;
	int spare;

	memset(ranges.least, 0xFF, sizeof(ranges.least));
	for (int row = 0; row < count; row++)
		include_entry(&ranges, byte_ids, &rows[row].entry);
	if (coming != NULL)
		include_entry(&ranges, byte_ids, coming);

	*header = (Leaf){.node = {.references = 1, .kind = NODE_LEAF}, .byte_ids = byte_ids};
	for (int column = 0; column < LEAF_COLUMNS; column++)
	{
		uint64 least = Min(ranges.least[column], ranges.most[column]);
		uint64 span = ranges.most[column] - least;
		int width = span == 0 ? 0 : pg_leftmost_one_pos64(span) / 8 + 1;

		/* Leave equal room for later values on both sides; the sums may wrap around. */
		header->bases[column] = least - (width_mask(width) - span) / 2;
		header->offsets[column + 1] = header->offsets[column] + width;
	}
	header->row_size = header->offsets[LEAF_COLUMNS] + ranges.id_room;

	spare = Min(count, MAX_SPARE_BYTES / Max(header->row_size, 1));
	wanted = bytes_for_rows(header, Min(count + 1 + spare, LEAF_MAX));
	header->node.size = size_class(wanted);
}

/* The size of the node that leaf_new() would allocate. */
Size
leaf_size_for(const Tree *tree, const LeafRow *rows, int count)
{
	Leaf header;

	plan_leaf(&header, tree->byte_ids, rows, count, NULL);
	return header.node.size;
}

/*
 * Writes a column as a whole word.  That overwrites up to eight bytes behind it, so a
 * row's columns must be written from left to right.
 */
static inline void
write_value(const Leaf *leaf, char *row, LeafColumn column, uint64 value)
{
	uint64 word = little_endian(value - leaf->bases[column]);

	memcpy(row + leaf->offsets[column], &word, sizeof(word));
}

/*
 * Writes a row.  That overwrites up to eight bytes behind it, which the caller must
 * save if a row follows.
 */
static inline void
write_row(Leaf *leaf, int position, const LeafRow *from)
{
	const BoardEntry *entry = &from->entry;
	char *row = leaf_row(leaf, position);

	write_value(leaf, row, COLUMN_KEY, entry->key);
	write_value(leaf, row, COLUMN_TIE, entry->tie.value);
	write_value(leaf, row, COLUMN_TIE_IS_NULL, entry->tie.is_null);
	write_value(leaf, row, COLUMN_ID, id_column(leaf->byte_ids, &entry->id));
	Assert((from->long_id != 0) == (entry->id.length > LEAF_MAX_ID_BYTES));
	if (from->long_id != 0)
		memcpy(row + leaf->offsets[LEAF_COLUMNS], &from->long_id, sizeof(NodeRef));
	else if (entry->id.length > 0)
		memcpy(row + leaf->offsets[LEAF_COLUMNS], entry->id.bytes, entry->id.length);
}

/*
 * Makes a leaf of these rows that also accepts "coming", unless that is NULL.
 * It takes its own references to long ids.  Returns zero without memory.
 */
NodeRef
leaf_new(Tree *tree, const LeafRow *rows, int count, const BoardEntry *coming)
{
	Leaf header;
	Leaf *leaf;
	NodeRef ref;

	Assert(count + (coming != NULL) <= LEAF_MAX);
	plan_leaf(&header, tree->byte_ids, rows, count, coming);
	leaf = (Leaf *) node_new(tree, NODE_LEAF, header.node.size, &ref);
	if (leaf == NULL)
		return 0;
	*leaf = header;
	leaf->node.count = count;
	for (int row = 0; row < count; row++)
	{
		write_row(leaf, row, &rows[row]);
		if (rows[row].long_id != 0)
			node_retain(rows[row].long_id);
	}
	return ref;
}

/* Is a column wide enough for a value? */
static inline bool
column_holds(const Leaf *leaf, LeafColumn column, uint64 value)
{
	return value - leaf->bases[column] <= leaf_mask(leaf, column);
}

/* Has the leaf room for one more row, and are its columns wide enough for this one? */
bool
leaf_accepts(const Leaf *leaf, const BoardEntry *entry)
{
	return bytes_for_rows(leaf, leaf->node.count + 1) <= leaf->node.size &&
		   column_holds(leaf, COLUMN_KEY, entry->key) &&
		   (entry->tie.is_null || column_holds(leaf, COLUMN_TIE, entry->tie.value)) &&
		   column_holds(leaf, COLUMN_TIE_IS_NULL, entry->tie.is_null) &&
		   column_holds(leaf, COLUMN_ID, id_column(leaf->byte_ids, &entry->id)) &&
		   leaf->offsets[LEAF_COLUMNS] + id_room(&entry->id) <= leaf->row_size;
}

/*
 * Would a new leaf of the same rows be smaller?  It must be so with some rows to spare, or
 * a leaf at the edge of a size would change back and forth.
 */
bool
leaf_is_roomy(const Leaf *leaf)
{
	Size wanted = bytes_for_rows(leaf, leaf->node.count + ROOMY_ROWS) + MAX_SPARE_BYTES;

	return wanted < leaf->node.size && size_class(wanted) < leaf->node.size;
}

/* Inserts a row that the leaf accepts.  The caller's reference to a long id passes to it. */
void
leaf_insert(Leaf *leaf, int row, const LeafRow *inserted)
{
	char *next = leaf_row(leaf, row + 1);
	uint64 behind;

	Assert(leaf->node.count < LEAF_MAX && leaf_accepts(leaf, &inserted->entry));
	memmove(next, leaf_row(leaf, row), (Size) (leaf->node.count - row) * leaf->row_size);
	memcpy(&behind, next, sizeof(behind));
	write_row(leaf, row, inserted);
	memcpy(next, &behind, sizeof(behind));
	leaf->node.count++;
}

/* Deletes rows, and releases their long ids. */
void
leaf_delete(Leaf *leaf, int first, int count)
{
	int end = first + count;

	Assert(first >= 0 && end <= leaf->node.count);
	for (int row = first; leaf->byte_ids && row < end; row++)
		node_release(leaf_long_id(leaf, row));
	memmove(leaf_row(leaf, first), leaf_row(leaf, end),
			(Size) (leaf->node.count - end) * leaf->row_size);
	leaf->node.count -= count;
}
