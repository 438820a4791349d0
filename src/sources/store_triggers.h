/*-------------------------------------------------------------------------
 *
 * store_triggers.h
 *	  Keeping other roles' triggers on our two tables from running as their owner.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_STORE_TRIGGERS_H
#define APPROX_RANK_STORE_TRIGGERS_H

extern void store_triggers_suppress(void);
extern void store_triggers_check(Oid relid);
extern void store_triggers_restore(Oid relid);

#endif
