/*-------------------------------------------------------------------------
 *
 * private.h
 *	  Boards built for one transaction alone.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PRIVATE_H
#define APPROX_RANK_PRIVATE_H

#include "read/local_board.h"
#include "read/viewpoint.h"

extern bool private_find(const Metric *metric, Label label, Viewpoint *viewpoint,
						 LocalBoard **held);
extern void private_build(TableSet *tables, Label label, Viewpoint *viewpoint, LocalBoard **held);
extern void private_abort_subtransaction(SubTransactionId aborted);
extern void private_end_transaction(void);

#endif
