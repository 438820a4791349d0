/*-------------------------------------------------------------------------
 *
 * retype.h
 *	  A condition after some of its columns have changed type.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RETYPE_H
#define APPROX_RANK_RETYPE_H

#include "metric/definition.h"

extern Expr *retype_condition(const Definition *definition, List *new_columns);

#endif
