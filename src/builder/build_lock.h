/*-------------------------------------------------------------------------
 *
 * build_lock.h
 *	  The lock under which builds of the same boards take turns.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_BUILD_LOCK_H
#define APPROX_RANK_BUILD_LOCK_H

#include "builder/job.h"

extern bool build_lock_acquire(BuildJob *job, bool wait);
extern bool build_lock_is_awaited(const BuildJob *job);
extern void build_lock_release(BuildJob *job);

#endif
