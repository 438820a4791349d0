/*-------------------------------------------------------------------------
 *
 * schedule.c
 *	  Which boards to publish, and when.
 *
 * A board always travels whole: a new top over an old histogram would be no
 * state that the table ever had.  What differs is the wait.  Boards whose top
 * changed go every 200 ms, and the rest every 2 s, in turn, for as long as the
 * server's budget of WAL lasts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "replication/slot.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "utils/timestamp.h"

#include "shared/control.h"
#include "shared/queue.h"
#include "sources/schedule.h"
#include "worker/upkeep.h"

#define TOP_INTERVAL (USECS_PER_SEC / 5)
#define REST_INTERVAL (2 * USECS_PER_SEC)

/* The budget may be spent this far ahead. */
#define BURST USECS_PER_SEC

/* A guess at a board's WAL, to stop in time; what was written is what is paid. */
#define guess_wal(node) (256 + (int64) (node)->size / 3)

/* Reads without locks: a stale answer is put right on the next round. */
bool
schedule_is_on(void)
{
	if (setting_publish != PUBLISH_AUTO)
		return setting_publish == PUBLISH_ON;
	for (int i = 0; i < max_wal_senders; i++)
		if (WalSndCtl->walsnds[i].pid != 0)
			return true;
	for (int i = 0; i < max_replication_slots; i++)
		if (ReplicationSlotCtl->replication_slots[i].in_use)
			return true;
	return false;
}

static double
bytes_per_microsecond(void)
{
	return setting_publish_rate * 1024.0 / USECS_PER_SEC;
}

static int64
wal_allowance(TimestampTz now)
{
	TimestampTz paid_until = (TimestampTz) pg_atomic_read_u64(&control->publish_paid_until);

	return (int64) ((double) (now + BURST - Max(paid_until, now)) * bytes_per_microsecond());
}

void
schedule_pay(uint64 wal_bytes)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 cost = (int64) ((double) wal_bytes / bytes_per_microsecond());
	uint64 seen = pg_atomic_read_u64(&control->publish_paid_until);

	while (!pg_atomic_compare_exchange_u64(&control->publish_paid_until, &seen,
										   Max((TimestampTz) seen, now) + cost))
		continue;
}

bool
schedule_has_work(const SharedMetric *shared)
{
	return shared->has_boards && !shared->condemned &&
		   (shared->publish_unfinished ||
			(shared->directory.flags & (BOARD_UNPUBLISHED | DIRECTORY_LOST_BOARD)) != 0);
}

static bool
rest_is_due(const SharedMetric *shared, TimestampTz now)
{
	return !upkeep_within(shared->published_all_at, REST_INTERVAL, now);
}

bool
schedule_is_due(const SharedMetric *shared, TimestampTz now)
{
	return schedule_has_work(shared) &&
		   !upkeep_within(shared->published_top_at, TOP_INTERVAL, now) && wal_allowance(now) > 0 &&
		   ((shared->directory.flags & BOARD_TOP_UNPUBLISHED) != 0 || rest_is_due(shared, now));
}

/* Goes round from where the budget last ran out, so that every board gets a turn. */
static void
take_boards(SharedMetric *shared, uint32 wanted, int64 *allowance, Round *round)
{
	Directory *directory = &shared->directory;
	uint32 position = shared->publish_position;

	for (uint32 seen = 0; seen<directory->boards && * allowance> 0;)
	{
		DirectoryCell *cell = directory_next(directory, &position);

		if (cell == NULL)
		{
			position = 0;
			continue;
		}
		seen++;
		if ((cell->flags & wanted) == 0 || board_is_short(node_board(directory_node(cell))))
			continue;
		round->boards = lappend(round->boards, all_boards_copy_node(directory_node(cell)));
		cell->flags &= ~(BOARD_UNPUBLISHED | BOARD_TOP_UNPUBLISHED);
		*allowance -= guess_wal(directory_node(cell));
		shared->publish_position = position;
	}
}

/* Sums up what is left behind, and lists the labels if that is asked for. */
static void
review_boards(Directory *directory, Round *round)
{
	DirectoryCell *cell;
	uint32 position = 0;

	round->all_as_of = round->as_of;
	if (round->lists_all)
		directory->flags &= ~DIRECTORY_LOST_BOARD;
	if (directory->flags & DIRECTORY_LOST_BOARD)
		round->all_as_of = 0;
	directory->flags &= ~(BOARD_UNPUBLISHED | BOARD_TOP_UNPUBLISHED);
	while ((cell = directory_next(directory, &position)) != NULL)
	{
		directory->flags |= cell->flags;
		if (cell->flags & BOARD_UNPUBLISHED)
			round->all_as_of = Min(round->all_as_of, directory_node(cell)->published_through);
		if (round->lists_all)
		{
			Label label = node_label(directory_node(cell));
			Label *copy = palloc(sizeof(Label) + label.length);

			*copy = (Label){memcpy(copy + 1, label.bytes, label.length), label.length};
			round->labels = lappend(round->labels, copy);
		}
	}
	directory->published_through = round->as_of;
}

/* False if a board cannot be served. */
static bool
mark_all_unpublished(Directory *directory)
{
	DirectoryCell *cell;
	uint32 position = 0;
	bool servable = true;

	directory->flags |= BOARD_UNPUBLISHED | DIRECTORY_LOST_BOARD;
	while ((cell = directory_next(directory, &position)) != NULL)
	{
		cell->flags |= BOARD_UNPUBLISHED;
		directory_node(cell)->published_through = 0;
		servable = servable && !board_is_short(node_board(directory_node(cell)));
	}
	return servable;
}

/*
 * A metric's first round takes "everything", whatever the budget, as readers
 * take a board without a row for an empty one.  False if it has to wait.  The
 * caller clears SharedMetric.publish_unfinished once it has committed.
 */
bool
schedule_take_round(SharedMetric *shared, bool everything, Round *round)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 allowance = everything ? PG_INT64_MAX : Max(wal_allowance(now), 1);
	bool with_rest = everything || rest_is_due(shared, now);

	queue_settle(shared);
	shared->published_top_at = now;
	if (!shared->has_boards || ((everything || shared->publish_unfinished) &&
								!mark_all_unpublished(&shared->directory) && everything))
		return false;
	shared->publish_unfinished = true;
	*round =
		(Round){.lists_all = with_rest && (shared->directory.flags & DIRECTORY_LOST_BOARD) != 0,
				.as_of = now,
				.board_count = (int32) shared->directory.boards,
				.entries = shared->directory.entries};
	take_boards(shared, with_rest ? BOARD_UNPUBLISHED : BOARD_TOP_UNPUBLISHED, &allowance, round);

	/* If the budget ran out, the rest stay due. */
	if (with_rest && allowance > 0)
		shared->published_all_at = now;
	review_boards(&shared->directory, round);
	round->catches_up = shared->publish_behind && round->all_as_of == now;
	shared->publish_behind = round->all_as_of != now;
	return true;
}
