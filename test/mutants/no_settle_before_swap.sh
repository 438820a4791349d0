# shellcheck shell=bash
# A rebuild swaps without having settled. It settles when it begins and at the swap, so both go: a
# commit that the scan counted is then still in the queue.
substitute src/builder/job.c '#include "shared/queue.h"' '#include "shared/queue.h"
#include "shared/registry.h"'
substitute src/builder/job.c '= lock_for_definition(job->tables->metric);' \
	'= job->goal == GOAL_REBUILD ? registry_lock(job->tables->metric->key)
		: lock_for_definition(job->tables->metric);'
substitute src/builder/replay.c '!settle_and_lock(replay->shared, replay->key, mode)' \
	'shared_lock(replay->shared, mode), false'
caught_by 'a commit unsettled before a build counts once'
