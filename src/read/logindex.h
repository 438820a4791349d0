/*-------------------------------------------------------------------------
 *
 * logindex.h
 *	  A transaction's pending changes, by board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_LOGINDEX_H
#define APPROX_RANK_LOGINDEX_H

#include "write/pending.h"

typedef struct LogPlace
{
	uint32 offset; /* in Pending.log */
	CommandId command;
} LogPlace;

/* In the log's order.  Places are only added while Pending.log_identity lasts. */
extern const LogPlace *logindex_places(Pending *pending, Label label, Size *count);

#endif
