/*-------------------------------------------------------------------------
 *
 * call_cache.h
 *	  What a call of a read function remembers from row to row.
 *
 * fn_extra can outlive a statement, so it holds a ticket that says for which
 * statement and user it is good.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CALL_CACHE_H
#define APPROX_RANK_CALL_CACHE_H

#include "fmgr.h"

#include "statement/statement.h"

typedef struct Site
{
	Ticket ticket;
	Reading *reading;
	Ranking *fixed; /* the board of every call, if the arguments are constant */
	Oid value_type; /* of argument 1: a score or an id */
	Oid board_type;
	bool constant;
} Site;

/* Argument 0 is the metric, and the last is the board. */
extern Site *site_open(FunctionCallInfo fcinfo);
extern Ranking *site_ranking(Site *site, FunctionCallInfo fcinfo);
extern bool site_label(const Site *site, FunctionCallInfo fcinfo, LabelBuffer *buffer,
					   Label *label);

#endif
