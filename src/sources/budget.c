/*-------------------------------------------------------------------------
 *
 * budget.c
 *	  Sharing approx_rank.publish_rate between the server's metrics.
 *
 * An account holds the time up to which the WAL charged to it has used up its
 * rate.  The server has one, which is charged with everything at the whole rate.
 * Each metric has one too, whose rate is an equal share: the whole, divided by the
 * number of metrics that are in debt, in any database.
 *
 * A metric may write while its own account allows, whatever others have run up.
 * Beyond that it may write while the server's allows, so no rate goes unused.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "shared/registry.h"
#include "shared/settings.h"
#include "sources/budget.h"
#include "sources/schedule.h"

/* An account may be spent this far ahead. */
#define BURST USECS_PER_SEC

typedef struct Budget
{
	pg_atomic_uint64 paid_until; /* the server's account */
	pg_atomic_uint32 shares;	 /* into how many the rate was last divided */
} Budget;

static Budget *budget;

/* Return the shared memory that the budget needs. */
Size
budget_shmem_size(void)
{
	return PG_CACHE_LINE_SIZE;
}

/* Create the budget, or attach to it. */
void
budget_shmem_init(void)
{
	bool found;

	budget = ShmemInitStruct("approx_rank publisher", sizeof(Budget), &found);
	if (found)
		return;
	pg_atomic_init_u64(&budget->paid_until, 0);
	pg_atomic_init_u32(&budget->shares, 1);
}

/* Return approx_rank.publish_rate in the accounts' units. */
static double
bytes_per_microsecond(void)
{
	return setting_publish_rate * 1024.0 / USECS_PER_SEC;
}

/* Return how much of its burst an account has left; it can be negative. */
static int64
credit(TimestampTz paid_until, TimestampTz now)
{
	return now + BURST - Max(paid_until, now);
}

/* Return how many bytes of WAL a metric may write now.  It is zero or less if none. */
int64
budget_allowance(SharedMetric *shared, TimestampTz now)
{
	double own = (double) credit(publisher_state(shared)->paid_until, now) /
				 pg_atomic_read_u32(&budget->shares);
	double spare = (double) credit((TimestampTz) pg_atomic_read_u64(&budget->paid_until), now);

	AssertLocked(shared);
	return (int64) (Max(own, spare) * bytes_per_microsecond());
}

/* Count the metrics, other than this one, whose accounts are in debt. */
static uint32
count_other_debtors(MetricKey payer, TimestampTz now)
{
	uint32 debtors = 0;
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	/* Without locks: a stale value makes only one charge a little too high or low. */
	while ((shared = registry_next(&position, InvalidOid, &key)) != NULL)
		debtors += key != payer && publisher_state(shared)->paid_until > now;
	return debtors;
}

/* Charge the server and a metric with WAL that was written for it from "began_at" on. */
void
budget_pay(MetricKey key, uint64 wal_bytes, TimestampTz began_at)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 cost = (int64) ((double) wal_bytes / bytes_per_microsecond());
	uint32 shares = count_other_debtors(key, now) + 1;
	uint64 seen = pg_atomic_read_u64(&budget->paid_until);
	SharedMetric *shared;
	PublisherState *state;

	while (!pg_atomic_compare_exchange_u64(&budget->paid_until, &seen,
										   Max((TimestampTz) seen, now) + cost))
		continue;
	pg_atomic_write_u32(&budget->shares, shares);
	shared = registry_lock(key);
	if (shared == NULL)
		return;

	/* What it wrote beyond its share was spare, and must not count against it later. */
	state = publisher_state(shared);
	if (credit(state->paid_until, began_at) > 0)
		state->paid_until = Max(state->paid_until, now) + cost * shares;
	shared_unlock(shared);
}

/* Forget what was charged, since it was at a rate that may have changed. */
void
budget_forgive(void)
{
	int position = 0;
	SharedMetric *shared;
	MetricKey key;

	pg_atomic_write_u64(&budget->paid_until, 0);
	while ((shared = registry_next(&position, InvalidOid, &key)) != NULL)
	{
		shared_lock(shared, LW_EXCLUSIVE);
		publisher_state(shared)->paid_until = 0;
		shared_unlock(shared);
	}
}
