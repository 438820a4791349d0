# shellcheck shell=bash
# The commit log alone decides, though others may not see the transaction's rows yet.
substitute src/shared/outcome.c 'if (process != NO_PROCESS' \
	'if (TransactionIdDidCommit(xid)) return OUTCOME_COMMITTED; if (process != NO_PROCESS'
caught_by 'and then counts once'
