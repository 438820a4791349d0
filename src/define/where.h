/*-------------------------------------------------------------------------
 *
 * where.h
 *	  From the text of a WHERE clause to a condition, without running any of it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WHERE_H
#define APPROX_RANK_WHERE_H

#include "parser/parse_node.h"

extern Var *where_column(ParseState *state, Node *node);
extern void where_check_size(ParseState *state, Node *clause);
extern Expr *where_analyse(ParseState *state, Node *clause);

#endif
