/*-------------------------------------------------------------------------
 *
 * refuse.h
 *	  Errors that point into a defining query, and name the way out.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REFUSE_H
#define APPROX_RANK_REFUSE_H

#include "parser/parse_node.h"

#include "metric/definition.h"

/* What a refusal's hint suggests */
typedef enum WayOut
{
	WAY_GRAMMAR,
	WAY_ORDER,
	WAY_CONDITION,
	WAY_CONSTANT,
	WAY_COMPUTED,
	WAY_BEST,
	WAY_SUM,
	WAY_RECENT,
	WAY_OTHER_TABLE
} WayOut;

extern WayOut refuse_way_out(const Node *node, WayOut otherwise);
extern void refuse_at(ParseState *state, int location, const char *what, WayOut way);
extern void refuse_type(ParseState *state, int location, Problem problem);
extern void refuse_node(ParseState *state, const Node *node, const char *what, WayOut otherwise);

#endif
