# shellcheck shell=bash
# A build takes its snapshot, and only later marks the queue to keep what settles. The test holds
# that window open with an advisory lock.
substitute src/shared/swap.c '#include "postgres.h"' '#include "postgres.h"
#include "utils/fmgrprotos.h"'
substitute src/shared/swap.c 'shared->building = true;' 'shared_unlock(shared);
	DirectFunctionCall1(pg_advisory_xact_lock_shared_int8, Int64GetDatum(1));
	LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
	shared->building = true;'
caught_by "a commit settled just after a build's snapshot is kept"
