/*-------------------------------------------------------------------------
 *
 * ddl.h
 *	  Watching DDL, through the object access hook.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DDL_H
#define APPROX_RANK_DDL_H

/* Raises an error if the current user may not give the name to that table. */
typedef void (*NameCheck)(const char *metric, Oid relid);

extern void ddl_install_hook(NameCheck check);

#endif
