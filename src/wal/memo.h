/*-------------------------------------------------------------------------
 *
 * memo.h
 *	  Remembering across restarts that this cluster logs changes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_MEMO_H
#define APPROX_RANK_MEMO_H

extern bool memo_exists(void);
extern void memo_set(bool logs);

#endif
