/*-------------------------------------------------------------------------
 *
 * inquiry.h
 *	  One try at reading a board from its shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_INQUIRY_H
#define APPROX_RANK_CITUS_INQUIRY_H

#include "citus/merge.h"
#include "citus/transport.h"
#include "statement/ranking.h"

typedef struct Inquiry
{
	const Shape *shape;
	Target target; /* the board's shards */
	const text *board;
	int try;
} Inquiry;

extern const text *inquiry_board(const LabelType *type, Label label);
extern Inquiry inquiry_begin(const StatementMetric *metric, Label label, int try);
extern int32 inquiry_share(const Inquiry *inquiry, int64 entries);
extern Slice inquiry_read_slice(Errand *errand);
extern Slice *inquiry_beside(const Inquiry *inquiry, const BoardEntry *entry, int32 before,
							 int32 after, const Errand *known);
extern int64 inquiry_before(const Slice *slice, const BoardEntry *entry);

#endif
