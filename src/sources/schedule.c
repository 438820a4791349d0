/*-------------------------------------------------------------------------
 *
 * schedule.c
 *	  Which boards to publish, and when.
 *
 * A board always travels whole: a new top over an old histogram would be no state
 * that the table ever had.  What differs is the wait.  Boards whose top changed go
 * every 200 ms, and the rest every 2 s, in turn, for as long as the metric's budget
 * of WAL lasts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "shared/apply.h"
#include "shared/registry.h"
#include "shared/settings.h"
#include "shared/settle.h"
#include "sources/budget.h"
#include "sources/schedule.h"
#include "util/clock.h"
#include "wal/replicas.h"

#define TOP_INTERVAL (USECS_PER_SEC / 5)
#define REST_INTERVAL (2 * USECS_PER_SEC)

/* A round looks at so many boards of each list at most, as it holds the lock. */
#define MAX_SEEN_BOARDS 2048

/* What a round may still take */
typedef struct Room
{
	int boards;
	int64 wal;
} Room;

/* As of the last schedule_is_on(): "auto" publishes only what standbys cannot follow in the log. */
static bool only_unfollowed;

/* Is this server to publish anything? */
bool
schedule_is_on(void)
{
	Replicas replicas;

	only_unfollowed = false;
	if (RecoveryInProgress())
		return false;
	if (setting_publish != PUBLISH_AUTO)
		return setting_publish == PUBLISH_ON;
	replicas = replicas_find();
	only_unfollowed = !replicas.logical && setting_log_changes != LOG_CHANGES_OFF;
	return replicas.physical || replicas.logical;
}

/* Is the extension here of a version whose standbys may have a library that cannot follow? */
static bool
standbys_may_be_older(void)
{
	const char *version = catalog_extension_version();

	return version != NULL && (strcmp(version, "0.1.0") == 0 || strcmp(version, "0.2.0") == 0);
}

/* Do only standbys want a metric, and can they follow it in the log? */
bool
schedule_leaves_to_log(const Metric *metric)
{
	return only_unfollowed && (metric == NULL || !metric->unlogged) && !standbys_may_be_older();
}

/* Is this server to publish a metric, or with NULL those of logged tables in this database? */
bool
schedule_includes(const Metric *metric)
{
	return schedule_is_on() && !schedule_leaves_to_log(metric);
}

/*
 * Has a publisher found that standbys follow the metric in the log, and nobody needs
 * its images?  Making the table unlogged invalidates its boards, which ends that.
 */
bool
schedule_is_followed(SharedMetric *shared)
{
	AssertLocked(shared);
	return only_unfollowed &&
		   publisher_state(shared)->followed_at == (uint32) shared->invalidations + 1;
}

/* Note that, for a metric which was looked up after so many invalidations of all its boards. */
void
schedule_note_followed(SharedMetric *shared, uint64 invalidations)
{
	AssertLockedExclusive(shared);
	publisher_state(shared)->followed_at = (uint32) invalidations + 1;
}

/* Is there anything to publish?  While the whole table is to be scanned, that comes first. */
bool
schedule_has_work(SharedMetric *shared)
{
	const PublisherState *state = publisher_state(shared);

	AssertLocked(shared);
	if (state->no_image != 0 && state->no_image == shared->fingerprint)
		return false;
	return shared->need == REASON_NONE && shared->condemned == 0 && !schedule_is_followed(shared) &&
		   (state->unfinished || state->recheck || shared->directory.unaccounted ||
			directory_first(&shared->directory, LIST_UNPUBLISHED) != NULL);
}

/*
 * Return since when the boards of a list have waited, or zero if none does.
 * "since" is the previous answer, which stands while the lists may be incomplete
 * or boards that were taken from them are not yet committed.
 */
static TimestampTz
waiting_since(SharedMetric *shared, NodeListKind list, TimestampTz since, TimestampTz now)
{
	const PublisherState *state = publisher_state(shared);
	const BoardNode *oldest = directory_first(&shared->directory, list);

	if (shared->need != REASON_NONE || shared->directory.unaccounted)
		return since != 0 ? since : now;
	if (since != 0 && (state->unfinished || state->bulk))
		return since;
	if (oldest == NULL)
		return list == LIST_UNPUBLISHED && state->bulk ? now : 0;
	return since != 0 ? Max(since, oldest->published_through) : now;
}

/* Note since when changes have been waiting, and return schedule_has_work(). */
bool
schedule_survey(SharedMetric *shared, TimestampTz now)
{
	PublisherState *state = publisher_state(shared);

	AssertLockedExclusive(shared);
	state->waiting_since = waiting_since(shared, LIST_UNPUBLISHED, state->waiting_since, now);
	state->top_waiting_since =
		waiting_since(shared, LIST_TOP_UNPUBLISHED, state->top_waiting_since, now);
	return schedule_has_work(shared);
}

/* Count the boards in LIST_UNPUBLISHED, a slice of the directory for each hold of the lock. */
static int64
count_unpublished(SharedMetric *shared, MetricKey key)
{
	BoardNode *nodes[SLICE_NODES];
	int64 boards = 0;

	for (uint64 cursor = 0; cursor < DIRECTORY_END;)
	{
		int count = 0;

		CHECK_FOR_INTERRUPTS();
		shared_lock(shared, LW_SHARED);
		if (shared->key == key && directory_first(&shared->directory, LIST_UNPUBLISHED) != NULL)
			count = directory_slice(&shared->directory, &cursor, SLICE_CELLS, nodes, SLICE_NODES);
		else
			cursor = DIRECTORY_END;
		for (int i = 0; i < count; i++)
			boards += node_is_in(nodes[i], LIST_UNPUBLISHED);
		shared_unlock(shared);
	}
	return boards;
}

/* Return how far behind a metric's publishing is.  The caller holds no lock. */
PublishLag
schedule_lag(MetricKey key)
{
	SharedMetric *shared = registry_find(key);
	PublishLag lag = {0};
	const PublisherState *state;
	TimestampTz now;

	if (shared == NULL || !settle_and_lock(shared, key, LW_EXCLUSIVE))
		return lag;
	state = publisher_state(shared);
	now = GetCurrentTimestamp();
	(void) schedule_survey(shared, now);

	/* Zero is kept for a metric that has nothing waiting. */
	if (state->top_waiting_since != 0)
		lag.top = Max(now - state->top_waiting_since, 1);
	if (state->waiting_since != 0)
		lag.all = Max(now - state->waiting_since, Max(lag.top, 1));
	lag.boards = state->backlog;
	shared_unlock(shared);
	lag.boards += count_unpublished(shared, key);
	return lag;
}

/* Is it time for the boards whose top list has not changed? */
static bool
rest_is_due(SharedMetric *shared, TimestampTz now)
{
	return !clock_within(publisher_state(shared)->all_at, REST_INTERVAL, now);
}

/* Has any board a top list that is yet to be published? */
static bool
has_new_top(SharedMetric *shared)
{
	return directory_first(&shared->directory, LIST_TOP_UNPUBLISHED) != NULL;
}

/* May the metric have a transaction of the publisher now? */
bool
schedule_is_due(SharedMetric *shared, TimestampTz now)
{
	const PublisherState *state = publisher_state(shared);

	if (!schedule_has_work(shared) || clock_within(state->served_at, state->pause, now) ||
		budget_allowance(shared, now) <= 0)
		return false;
	if (state->unfinished || state->cut_short || state->bulk)
		return true;
	return !clock_within(state->top_at, TOP_INTERVAL, now) &&
		   (has_new_top(shared) || rest_is_due(shared, now));
}

/*
 * Does the metric go before those that are merely due?  It does with a new top
 * list, and also once it has been passed over for long, so that none starves.
 */
bool
schedule_is_urgent(SharedMetric *shared, TimestampTz now)
{
	const PublisherState *state = publisher_state(shared);

	return has_new_top(shared) ||
		   (state->waiting_since != 0 &&
			!clock_within(Max(state->waiting_since, state->served_at), 2 * REST_INTERVAL, now));
}

/* Guess at a board's WAL, to stop in time.  What is paid is what was really written. */
static int64
guess_wal(const Directory *directory, const BoardNode *node)
{
	return 256 + 5 * Min((int64) node->counted_entries, directory->spec.top_size + 1000);
}

/* Copy the boards of a list, the longest waiting first.  Return true if it came to the end. */
static bool
take_boards(Directory *directory, NodeListKind list, Room *room, Round *round)
{
	BoardNode *next = directory_first(directory, list);

	for (int seen = 0; next != NULL && room->boards > 0 && room->wal > 0 && seen < MAX_SEEN_BOARDS;
		 seen++)
	{
		BoardNode *node = next;
		TakenBoard *taken;

		/* One that cannot be served is put in this list again when it has been built. */
		next = directory_next(node, list);
		directory_unlink(directory, node, LIST_TOP_UNPUBLISHED);
		if (!node_is_servable(node))
			continue;
		taken = palloc(sizeof(TakenBoard));
		*taken = (TakenBoard){
			label_copy(node_label(node)),
			node->counted_entries > 0 ? local_board_copy(block_board(&node->block)) : NULL};
		round->boards = lappend(round->boards, taken);
		room->boards--;
		room->wal -= guess_wal(directory, node);
		directory_unlink(directory, node, LIST_UNPUBLISHED);
		apply_tidy_board(directory, node);
	}
	return next == NULL;
}

/*
 * Take the boards with a new top list, and then the others if they are due.  Half
 * of the room is kept for those, or a busy top would keep them waiting for ever.
 */
static void
take_due_boards(SharedMetric *shared, TimestampTz now, Round *round)
{
	PublisherState *state = publisher_state(shared);
	Room room = {.boards = ROUND_BOARDS, .wal = Max(budget_allowance(shared, now), 2)};
	bool with_rest = rest_is_due(shared, now);
	Room kept = {.boards = with_rest ? room.boards / 2 : 0, .wal = with_rest ? room.wal / 2 : 0};
	bool ended;

	room = (Room){.boards = room.boards - kept.boards, .wal = room.wal - kept.wal};
	ended = take_boards(&shared->directory, LIST_TOP_UNPUBLISHED, &room, round);
	if (with_rest)
	{
		room = (Room){.boards = room.boards + kept.boards, .wal = Max(room.wal + kept.wal, 1)};
		ended = take_boards(&shared->directory, LIST_UNPUBLISHED, &room, round);
		if (ended)
			state->all_at = now;
	}
	state->cut_short = !ended && room.boards == 0;
}

/*
 * Take the boards that are due, or with "everything" those that are not too,
 * whatever the budget.  The caller has set PublisherState.unfinished.
 */
Round
schedule_take_round(SharedMetric *shared, bool everything)
{
	PublisherState *state = publisher_state(shared);
	Directory *directory = &shared->directory;
	TimestampTz now = GetCurrentTimestamp();
	Room ample = {.boards = MAX_SEEN_BOARDS, .wal = PG_INT64_MAX};
	Round round = {.as_of = now,
				   .all_as_of = now,
				   .has_totals = directory_is_whole(directory),
				   .board_count = (int32) directory->boards,
				   .entries = directory->entries};
	const BoardNode *oldest;

	AssertLockedExclusive(shared);
	Assert(state->unfinished);
	state->top_at = now;
	(void) schedule_survey(shared, now);
	if (!everything)
		take_due_boards(shared, now, &round);
	else if (take_boards(directory, LIST_UNPUBLISHED, &ample, &round))
		state->all_at = now;

	oldest = directory_first(directory, LIST_UNPUBLISHED);
	if (directory->unaccounted)
		round.all_as_of = 0;
	else
		directory->published_through = now;
	if (oldest != NULL)
		round.all_as_of = Min(round.all_as_of, oldest->published_through);
	round.catches_up = state->behind && round.all_as_of == now;
	state->behind = round.all_as_of != now;
	return round;
}
