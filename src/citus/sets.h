/*-------------------------------------------------------------------------
 *
 * sets.h
 *	  This node's images of the boards that span shards, in shared memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_SETS_H
#define APPROX_RANK_CITUS_SETS_H

#include "citus/images.h"

/* One shard's image of a board */
typedef struct SetImage
{
	int64 shard;
	uint64 token;	  /* zero if the board is empty there */
	uint64 signature; /* of its top, down to the set's cut */
	dsa_pointer board;
	Size size;
} SetImage;

/* The images of one board from all shards.  They are replaced in one step. */
typedef struct ImageSet
{
	MetricKey key; /* zero if unused */
	uint64 fingerprint;
	uint32 hash;
	uint32 label_length;
	dsa_pointer label;

	pg_atomic_uint64 read_at;
	pg_atomic_uint64 woken_at; /* when a read ended a time without any */

	/* Only the refresher sets these. */
	bool failing; /* the last round could not reach a shard */
	int nimages;  /* zero until the first round */
	dsa_pointer images;
	uint64 version;		  /* of the images; no other set has had it */
	BoardKey cut;		  /* the whole board's top list ends above this */
	TimestampTz as_of;	  /* all images were found current then, or later */
	TimestampTz tried_at; /* when the last round began */
} ImageSet;

/* What the refresher is to ask about one set */
typedef struct SetOrder
{
	MetricKey key;
	uint64 fingerprint;
	Label label;
	bool only_top; /* only a change above the cut is worth an image now */
	BoardKey cut;
	int nimages;
	SetImage *images; /* copies, whose boards may be gone */
} SetOrder;

extern Size sets_shmem_size(void);
extern void sets_shmem_init(void);

/* For readers.  An open set is locked. */
extern const ImageSet *sets_open(const Metric *metric, Label label);
extern const SetImage *sets_images(const ImageSet *set);
extern void sets_close(void);

/* For the refresher */
extern List *sets_due(TimestampTz now, bool *any);
extern void sets_store(const SetOrder *order, const ShardImage *images, int count, int top_size,
					   TimestampTz began_at);
extern void sets_note_failure(const SetOrder *order, bool keep_images, TimestampTz began_at);
extern void sets_drop(const SetOrder *order);
extern void sets_drop_all(void);

#endif
