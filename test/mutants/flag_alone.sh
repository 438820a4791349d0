# shellcheck shell=bash
# The commit flag alone decides: a transaction that ended without setting it has aborted.
substitute src/shared/outcome.c 'return ask_commit_log(full_xid);' 'return OUTCOME_ABORTED;'
caught_by 'a commit that sets no flag counts'
