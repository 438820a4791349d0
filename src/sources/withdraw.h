/*-------------------------------------------------------------------------
 *
 * withdraw.h
 *	  Deleting this server's images of the metrics that no longer exist.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_WITHDRAW_H
#define APPROX_RANK_WITHDRAW_H

/* Each in a transaction of its own */
extern void withdraw_find_dropped(void);
extern uint64 withdraw_rows(const char *name);
extern void withdraw_piece(void);

extern bool withdraw_is_pending(void);

#endif
