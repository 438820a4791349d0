# shellcheck shell=bash
# A server that did not follow the log overlooks the prepared transactions at promotion.
substitute src/wal/follow.c 'unqueued_add_prepared();' ''
caught_by 'and counts what was prepared' 162_failover
