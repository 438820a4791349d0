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

extern text *page_text(const Shape *shape, const Window *window);

#endif
