-- A build that replaces discarded boards has nothing to be compared with, so it
-- could hide a bug.  Every commit here must go through the queue instead.
SELECT expect(state <> 'failed' AND coalesce(last_build_reason, '') NOT IN
	('bulk change', 'lost changes', 'table changed', 'fault'),
	format('%s is %s after %s', metric, state, last_build_reason))
FROM approx_rank_metrics WHERE metric NOT IN ('seasons', 'weeks', 'exact weeks')
	AND NOT (:short_of_memory = 1 AND last_build_reason = 'lost changes');
