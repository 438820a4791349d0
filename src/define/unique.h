/*-------------------------------------------------------------------------
 *
 * unique.h
 *	  Whether an index keeps an id from appearing twice on a board.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_UNIQUE_H
#define APPROX_RANK_UNIQUE_H

#include "metric/definition.h"

extern void unique_notice_if_missing(const Definition *definition);

#endif
