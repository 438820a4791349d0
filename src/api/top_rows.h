/*-------------------------------------------------------------------------
 *
 * top_rows.h
 *	  The rows from the top of a list that this backend formed last.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TOP_ROWS_H
#define APPROX_RANK_TOP_ROWS_H

#include "fmgr.h"

#include "image/image.h"

extern bool top_rows_put(FunctionCallInfo fcinfo, const Shape *shape, int64 place, int64 rank,
						 BoardId id, BoardKey key);

#endif
