/*-------------------------------------------------------------------------
 *
 * commit.h
 *	  Handing pending changes to the commit queue.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_COMMIT_H
#define APPROX_RANK_COMMIT_H

/* From pre-commit or pre-prepare to the transaction's end */
extern bool commit_has_staged;

extern void commit_stage(bool for_prepare);
extern void commit_stage_unqueued(void);
extern void commit_end_transaction(bool committed);

#endif
