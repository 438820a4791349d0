/*-------------------------------------------------------------------------
 *
 * images.c
 *	  A statement's estimates for a board, from the images of its shards.
 *
 * A board that spans shards comes from this node's set of images, if there is one.
 * Otherwise, and always for a board in one shard, the statement asks the shards itself.
 * Either way the backend keeps each image, and gets only those whose token has changed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "citus/images.h"
#include "citus/inquiry.h"
#include "citus/sets.h"
#include "read/cache.h"
#include "sources/codec.h"
#include "statement/statement.h"

#define NUM_RECENT_SETS 8

/*
 * The backend's copies of a set that it has read lately, which spares a statement one
 * look-up for each shard.  The cache holds their references, for as long as its epoch stays.
 */
typedef struct RecentSet
{
	uint64 version; /* of the set; zero if unused */
	uint64 epoch;
	int64 entries;
	int nboards;
	LocalBoard **boards;
} RecentSet;

static RecentSet recent_sets[NUM_RECENT_SETS];

/* Read a shard's reply to ASK_IMAGE or ASK_TOP_IMAGE. */
ShardImage
images_read_reply(const Metric *metric, Errand *errand)
{
	ShardImage image = {.shard = errand->shard, .changed = errand->reply.len > 0};
	Shape expected = codec_header(&metric->definition).shape;
	ImageHeader header;
	List *boards;
	Label bytes;
	bytea *copy;

	image.token = image.changed ? pq_getmsgint64(&errand->reply) : 0;
	if (image.token == 0)
		return image;
	bytes = message_get_bytes(&errand->reply);
	message_check(bytes.length > 0);
	copy = palloc(VARHDRSZ + bytes.length);
	SET_VARSIZE(copy, VARHDRSZ + bytes.length);
	memcpy(VARDATA(copy), bytes.bytes, bytes.length);
	message_check(codec_decode(PointerGetDatum(copy), &header, &boards) == NULL &&
				  codec_mismatch(&expected, &header.shape) == NULL && list_length(boards) == 1);
	image.board = ((const LabelledBoard *) linitial(boards))->board;
	return image;
}

/* Return the owner under which the backend's cache has a shard's image. */
static uint64
cache_owner(const Ranking *ranking, int64 shard)
{
	return hash_combine64(ranking->metric->resolved.metric->fingerprint, (uint64) shard);
}

/* Return the backend's copy of a shard's image, or NULL.  The caller gets no reference. */
static LocalBoard *
find_copy(const Ranking *ranking, int64 shard)
{
	LocalBoard *local = cache_find(CACHE_SHARD, cache_owner(ranking, shard), ranking->label);

	return local != NULL && local->origin.shard.id == shard ? local : NULL;
}

/* Add a board to a ranking, which takes a reference. */
static void
hold_board(Ranking *ranking, LocalBoard *local)
{
	ranking->boards[ranking->nboards++] = local_board_retain(local);
	ranking->entries += board_entries(local->board);
}

/* Add a shard's board to a ranking: the backend's copy if that has the token, or else a new one. */
static void
add_board(Ranking *ranking, int64 shard, uint64 token, const Board *board)
{
	LocalBoard *local = find_copy(ranking, shard);

	if (local == NULL || local->origin.shard.token != token)
	{
		local = local_board_copy(board);
		local->origin.shard.id = shard;
		local->origin.shard.token = token;
		cache_store(CACHE_SHARD, cache_owner(ranking, shard), ranking->label, local);
	}
	hold_board(ranking, local);
}

/* Give a ranking a set's boards, through the cache, and note them as recent. */
static void
copy_set(Ranking *ranking, const ImageSet *set, RecentSet *recent)
{
	const SetImage *images = sets_images(set);
	uint64 epoch = cache_shard_epoch;
	Size size = set->nimages * sizeof(LocalBoard *);

	for (int i = 0; i < set->nimages; i++)
		if (images[i].token != 0)
			add_board(ranking, images[i].shard, images[i].token, memory_address(images[i].board));

	/* If that pushed a board out of the cache, the old epoch leaves this to the next statement. */
	recent->version = 0;
	recent->boards =
		(LocalBoard **) (recent->boards != NULL ? repalloc((void *) recent->boards, size)
												: MemoryContextAlloc(TopMemoryContext, size));
	memcpy((void *) recent->boards, (const void *) ranking->boards, size);
	recent->nboards = ranking->nboards;
	recent->entries = ranking->entries;
	recent->epoch = epoch;
	recent->version = set->version;
}

/* Return a ranking with the node's set of images, or NULL if it has none to serve. */
static Ranking *
ranking_from_set(StatementMetric *metric, Label label)
{
	const ImageSet *set = sets_open(metric->resolved.metric, label);
	RecentSet *recent;
	Ranking *ranking;

	if (set == NULL)
		return NULL;
	recent = &recent_sets[set->hash % NUM_RECENT_SETS];
	ranking = statement_add_ranking(metric, label, set->nimages);
	ranking->as_of = set->as_of;
	if (recent->version != set->version || recent->epoch != cache_shard_epoch)
		copy_set(ranking, set, recent);
	else
	{
		for (; ranking->nboards < recent->nboards; ranking->nboards++)
			ranking->boards[ranking->nboards] =
				local_board_retain(recent->boards[ranking->nboards]);
		ranking->entries = recent->entries;
	}
	sets_close();
	return ranking;
}

/*
 * Return a ranking with the images that the shards have now, or NULL if one has gone.  The
 * copies that we name to them are held in a ranking of their own, as a shard that this
 * backend reads for Citus, or a later image, may push them out of the cache.
 */
static Ranking *
ranking_from_shards(StatementMetric *metric, Label label, int try)
{
	Inquiry inquiry = inquiry_begin(metric, label, try);
	Question question = {.kind = ASK_IMAGE, .board = inquiry.board};
	int count = inquiry.target.nshards;
	Errand *errands = transport_errands(inquiry.target, &question);
	Ranking *held = statement_add_ranking(metric, label, count);
	Ranking *ranking;

	for (int i = 0; i < count; i++)
	{
		LocalBoard *local = find_copy(held, errands[i].shard);

		if (local == NULL)
			continue;
		errands[i].argument = (int64) local->origin.shard.token;
		hold_board(held, local);
	}
	if (!transport_send(inquiry.target, errands, count, try))
		return NULL;
	ranking = statement_add_ranking(metric, label, count);
	for (int i = 0; i < count; i++)
	{
		ShardImage image = images_read_reply(metric->resolved.metric, &errands[i]);
		LocalBoard *same = image.changed ? NULL : images_board(held, image.shard, i);

		if (same != NULL)
			hold_board(ranking, same);
		else if (image.board != NULL)
			add_board(ranking, image.shard, image.token, image.board);
	}
	ranking_release(held);
	return ranking;
}

/* Return the statement's ranking of a board from images, which the metric's shape must have. */
Ranking *
images_ranking(StatementMetric *metric, Label label)
{
	Ranking *ranking = statement_find_ranking(metric, label);

	if (ranking != NULL)
		return ranking;
	if (!distribution_keeps_boards_whole(distribution_of(metric->resolved.metric)))
		ranking = ranking_from_set(metric, label);
	for (int try = 0; ranking == NULL; try++)
		ranking = ranking_from_shards(metric, label, try);
	ranking->remote = true;
	ranking->ready_for = READ_RANKS;
	return ranking;
}

/* Return a shard's board in such a ranking, or NULL.  It is mostly at the index given. */
LocalBoard *
images_board(const Ranking *ranking, int64 shard, int likely_index)
{
	for (int i = 0; i < ranking->nboards; i++)
	{
		LocalBoard *local = ranking->boards[(likely_index + i) % ranking->nboards];

		if (local->origin.shard.id == shard)
			return local;
	}
	return NULL;
}
