/*-------------------------------------------------------------------------
 *
 * refresher.h
 *	  The process that keeps one database's sets of images fresh.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_REFRESHER_H
#define APPROX_RANK_CITUS_REFRESHER_H

#include "fmgr.h"

extern Size refresher_shmem_size(void);
extern void refresher_shmem_init(void);
extern bool refresher_is_running(void);
extern void refresher_wake(void);
extern PGDLLEXPORT void approx_rank_refresher_main(Datum database);

#endif
