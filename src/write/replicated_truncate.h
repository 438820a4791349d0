/*-------------------------------------------------------------------------
 *
 * replicated_truncate.h
 *	  Noticing that a subscription has truncated a partition.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REPLICATED_TRUNCATE_H
#define APPROX_RANK_REPLICATED_TRUNCATE_H

extern void replicated_truncate_relation_changed(Oid relid);
extern void replicated_truncate_report(void);
extern void replicated_truncate_end_transaction(void);

#endif
