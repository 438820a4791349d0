/*-------------------------------------------------------------------------
 *
 * ddl.h
 *	  Watching DDL, through the object access hook.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_DDL_H
#define APPROX_RANK_DDL_H

extern void ddl_install_hook(void);

#endif
