/*-------------------------------------------------------------------------
 *
 * call_cache.h
 *	  What a call of a read function remembers from row to row.
 *
 * fn_extra can outlive a statement, so it holds a stamp that says for which
 * statement and user it is good.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CALL_CACHE_H
#define APPROX_RANK_CALL_CACHE_H

#include "fmgr.h"

#include "statement/statement.h"

typedef struct CallCache
{
	StatementStamp stamp;
	StatementMetric *metric;
	Ranking *fixed; /* the board of every call, if the arguments are constant */
	Oid value_type; /* of argument 1: a score or an id */
	Oid board_type;
	bool constant;
	bool board_given; /* a NULL board is known not to be the default */
} CallCache;

/* Argument 0 is the metric, and the last is the board. */
extern CallCache *call_open(FunctionCallInfo fcinfo);
extern Ranking *call_ranking(CallCache *call, FunctionCallInfo fcinfo, ReadPurpose purpose);
extern bool call_id(const CallCache *call, FunctionCallInfo fcinfo, BoardId *id);

#endif
