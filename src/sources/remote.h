/*-------------------------------------------------------------------------
 *
 * remote.h
 *	  Other servers' boards, decoded and cached.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REMOTE_H
#define APPROX_RANK_REMOTE_H

#include "read/local_board.h"
#include "sources/source.h"

extern void remote_boards(const char *metric, const Shape *shape, const Source *sources,
						  int nsources, Label label, LocalBoard **boards);

#endif
