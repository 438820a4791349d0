/*-------------------------------------------------------------------------
 *
 * build_lock.c
 *	  The lock under which builds of the same boards take turns.
 *
 * It is a heavyweight lock, so that a wait can be cancelled.  It names one scope of
 * one metric, so a read never queues behind the build of another metric.  It only
 * saves work: builds whose scopes overlap are right without it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/pg_trigger.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/inval.h"

#include "builder/build_lock.h"

/* The last field of an advisory lock's tag.  SQL's functions use only 1 and 2. */
#define STANDBY_LOCK_KIND 0x6173

/* Name the job's lock.  Two scopes of one metric may share a name, and then take turns. */
static void
set_tag(BuildJob *job)
{
	Oid trigger = metric_key_trigger(job->tables->metric->key);
	bool everything = scope_is_everything(&job->scope);
	Oid object = everything ? trigger : hash_combine(trigger, scope_hash(&job->scope));
	int subid = everything ? BUILD_LOCK_SUBID : BOARD_LOCK_SUBID;

	/* Recovery allows no exclusive lock on an object. */
	if (RecoveryInProgress())
		SET_LOCKTAG_ADVISORY(job->lock, MyDatabaseId, object, subid, STANDBY_LOCK_KIND);
	else
		SET_LOCKTAG_OBJECT(job->lock, MyDatabaseId, TriggerRelationId, object, subid);
}

/* Take a job's lock.  Without "wait", return false if another build has it. */
bool
build_lock_acquire(BuildJob *job, bool wait)
{
	set_tag(job);
	job->locked = LockAcquire(&job->lock, ExclusiveLock, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
	AcceptInvalidationMessages();
	return job->locked;
}

/* Does this job have its lock, and is another process waiting for that? */
bool
build_lock_is_awaited(const BuildJob *job)
{
	return job->locked && LockHasWaiters(&job->lock, ExclusiveLock, false);
}

/* Release a job's lock, if it has it.  After an error, the abort does that. */
void
build_lock_release(BuildJob *job)
{
	if (job->locked)
		LockRelease(&job->lock, ExclusiveLock, false);
	job->locked = false;
}
