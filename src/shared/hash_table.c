/*-------------------------------------------------------------------------
 *
 * hash_table.c
 *	  A hash table in shared memory that grows and shrinks a bucket at a time.
 *
 * This is linear hashing, as in dynahash.c: a new bucket takes half of the items of
 * one old bucket.  So no call rehashes the whole table under its caller's lock.  If
 * there is no memory for a new bucket, the old ones only get longer.
 *
 * A bucket is chosen by the leading bits of the hash, so it holds one range of
 * hashes.  A walk can therefore let go of the lock, and resume at a hash value
 * however the buckets have changed meanwhile.
 *
 * dshash would cost each table 128 locks, rehashes all at once, and raises an error
 * where we must carry on without memory.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "shared/hash_table.h"

#define SEGMENT_BUCKETS 256
#define SEGMENT_BYTES (SEGMENT_BUCKETS * sizeof(dsa_pointer))

/* Up to so many items share bucket zero, and the table allocates nothing. */
#define FEW_ITEMS 8

/* Return a word with its bits in the opposite order. */
static uint32
reverse_bits(uint32 word)
{
	word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
	word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
	word = (word & 0x0F0F0F0F) << 4 | (word >> 4 & 0x0F0F0F0F);
	return pg_bswap32(word);
}

/* Return the number of buckets once the present round of splits is over: a power of two. */
static uint32
round_size(const HashTable *table)
{
	return pg_nextpower2_32(table->last_bucket + 1);
}

/* Return the bucket from which this one is split. */
static uint32
parent_of(uint32 bucket)
{
	return bucket - pg_prevpower2_32(bucket);
}

/* Return the bucket that holds a hash. */
static uint32
bucket_of(const HashTable *table, uint32 hash)
{
	uint32 bucket = reverse_bits(hash) & (round_size(table) - 1);

	return bucket <= table->last_bucket ? bucket : parent_of(bucket);
}

/* Return where a bucket keeps the pointer to its first item. */
static dsa_pointer *
head_of(const HashTable *table, uint32 bucket)
{
	const dsa_pointer *segments;
	dsa_pointer *segment;

	if (bucket == 0)
		return unconstify(dsa_pointer *, &table->first);
	segments = memory_address(table->segments);
	segment = memory_address(segments[(bucket - 1) / SEGMENT_BUCKETS]);
	return &segment[(bucket - 1) % SEGMENT_BUCKETS];
}

/* Return the first item of the bucket that holds a hash, or NULL. */
HashItem *
hash_table_bucket(const HashTable *table, uint32 hash)
{
	return memory_address(*head_of(table, bucket_of(table, hash)));
}

/* Return the first greater hash that lies in another bucket, or HASH_END. */
uint64
hash_table_bucket_end(const HashTable *table, uint32 hash)
{
	uint32 size = round_size(table);
	uint64 width = HASH_END / size;

	/* A bucket that this round has yet to split covers twice as much. */
	if ((bucket_of(table, hash) | size / 2) > table->last_bucket)
		width *= 2;
	return (hash / width + 1) * width;
}

/* Add an item, whose hash is set.  This needs no memory. */
void
hash_table_insert(HashTable *table, dsa_pointer item)
{
	HashItem *added = memory_address(item);
	dsa_pointer *head = head_of(table, bucket_of(table, added->hash));

	added->next = *head;
	*head = item;
}

/* Take out an item that is in the table. */
void
hash_table_delete(HashTable *table, dsa_pointer item)
{
	const HashItem *deleted = memory_address(item);
	dsa_pointer *link = head_of(table, bucket_of(table, deleted->hash));

	while (*link != item)
		link = &((HashItem *) memory_address(*link))->next;
	*link = deleted->next;
}

/*
 * Set the number of the last bucket, and move the items of one bucket to where they
 * then belong.  All of them are mapped first, as that is the only step that can fail.
 */
static void
redistribute(HashTable *table, uint32 from, uint32 last_bucket)
{
	dsa_pointer *head = head_of(table, from);
	dsa_pointer next = *head;

	(void) head_of(table, parent_of(Max(last_bucket, table->last_bucket)));
	for (const HashItem *item = memory_address(next); item != NULL;)
		item = hash_item_next(item);

	*head = InvalidDsaPointer;
	table->last_bucket = last_bucket;
	while (DsaPointerIsValid(next))
	{
		dsa_pointer item = next;

		next = ((const HashItem *) memory_address(item))->next;
		hash_table_insert(table, item);
	}
}

/* Make the array of segments this long, or with zero free it.  False if memory is short. */
static bool
resize_segments(HashTable *table, uint32 room)
{
	dsa_pointer old = table->segments;
	const dsa_pointer *old_segments = memory_address(old);
	Size old_size = table->segment_room * sizeof(dsa_pointer);
	Size size = room * sizeof(dsa_pointer);
	dsa_pointer pointer = InvalidDsaPointer;

	if (room > 0)
	{
		pointer = memory_allocate(size);
		if (!DsaPointerIsValid(pointer))
			return false;
		memset(memory_address(pointer), 0, size);
		if (old_size > 0)
			memcpy(memory_address(pointer), old_segments, old_size);
	}
	table->segments = pointer;
	table->segment_room = room;
	table->bytes += memory_charge(size) - memory_charge(old_size);
	if (old_size > 0)
		memory_free(old, old_size);
	return true;
}

/* Add a bucket, unless memory is short. */
static void
add_bucket(HashTable *table)
{
	uint32 bucket = table->last_bucket + 1;
	uint32 index = table->last_bucket / SEGMENT_BUCKETS;
	dsa_pointer *segments;

	if (index == table->segment_room && !resize_segments(table, Max(2 * index, 8)))
		return;
	segments = memory_address(table->segments);
	if (!DsaPointerIsValid(segments[index]))
	{
		segments[index] = memory_allocate(SEGMENT_BYTES);
		if (!DsaPointerIsValid(segments[index]))
			return;
		table->bytes += memory_charge(SEGMENT_BYTES);
	}
	*head_of(table, bucket) = InvalidDsaPointer;
	redistribute(table, parent_of(bucket), bucket);
}

/* Merge the last bucket into its parent, and free its segment if that is now unused. */
static void
remove_bucket(HashTable *table)
{
	dsa_pointer *segments = memory_address(table->segments);
	uint32 index = (table->last_bucket - 1) / SEGMENT_BUCKETS;
	dsa_pointer segment = segments[index];

	redistribute(table, table->last_bucket, table->last_bucket - 1);
	if (table->last_bucket % SEGMENT_BUCKETS != 0)
		return;
	segments[index] = InvalidDsaPointer;
	table->bytes -= memory_charge(SEGMENT_BYTES);
	memory_free(segment, SEGMENT_BYTES);
}

/*
 * Fit the buckets to the number of items.  Call it after each insertion or deletion:
 * it then adds or removes two buckets at most.  An empty table holds no memory.
 */
void
hash_table_adjust(HashTable *table, uint32 items)
{
	for (int i = 0; i < 2 && items > table->last_bucket + FEW_ITEMS; i++)
		add_bucket(table);
	while (table->last_bucket > 2 * (uint64) items)
		remove_bucket(table);
	if (items == 0)
		(void) resize_segments(table, 0);
}

/*
 * Take out any one item, and return it.  When none is left, return InvalidDsaPointer;
 * the table then holds no memory.
 */
dsa_pointer
hash_table_pop(HashTable *table)
{
	dsa_pointer item;

	while (table->last_bucket > 0 && !DsaPointerIsValid(*head_of(table, table->last_bucket)))
		remove_bucket(table);
	item = *head_of(table, table->last_bucket);
	if (DsaPointerIsValid(item))
		hash_table_delete(table, item);
	else
		(void) resize_segments(table, 0);
	return item;
}
