/*-------------------------------------------------------------------------
 *
 * new_trigger.h
 *	  Checking a trigger of ours as it is created.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NEW_TRIGGER_H
#define APPROX_RANK_NEW_TRIGGER_H

/* Raises an error if the current user may not give the name to that table. */
typedef void (*NameCheck)(const char *metric, Oid relid);

extern void new_trigger_install_hook(NameCheck check);
extern void new_trigger_report_name_in_use(int level, const char *metric, Oid holder, Oid relid);

#endif
