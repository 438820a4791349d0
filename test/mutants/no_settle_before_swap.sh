# shellcheck shell=bash
# A build swaps without having settled. It settles when it begins, with its snapshot and at the
# swap, so all three go: a commit that the scan counted is then still in the queue.
substitute src/builder/build.c 'queue_settle(shared); build->reason' 'build->reason'
substitute src/shared/swap.c 'queue_settle_to_snapshot(shared);' 'queue_fresh_snapshot();'
substitute src/shared/swap.c 'Directory old; queue_settle(shared);' 'Directory old;'
caught_by 'a commit unsettled before a build counts once'
