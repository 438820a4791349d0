# shellcheck shell=bash
# A build takes its snapshot, and only later has the history keep what settles. The test holds that
# window open with an advisory lock.
substitute src/builder/build.c 'build->snapshot = snapshot_take();' ''
substitute src/builder/build.c 'if (!job_begin(scan->jobs[0]))' 'build->snapshot = snapshot_take();
	DirectFunctionCall1(pg_advisory_xact_lock_shared_int8, Int64GetDatum(1));
	if (!job_begin(scan->jobs[0]))'
caught_by "a commit settled just after a build's snapshot is kept"
