/*-------------------------------------------------------------------------
 *
 * page_text.h
 *	  A page as JSON.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PAGE_TEXT_H
#define APPROX_RANK_PAGE_TEXT_H

#include "statement/pages.h"

extern text *page_text(const Shape *shape, int64 before, int count, const BoardEntry *entries,
					   const int64 *ranks);

#endif
