/*-------------------------------------------------------------------------
 *
 * spelling.h
 *	  Suggesting a name for a misspelt one.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SPELLING_H
#define APPROX_RANK_SPELLING_H

#include "nodes/pg_list.h"

extern const char *nearest_name(const char *name, List *candidates);

#endif
