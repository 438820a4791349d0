/*-------------------------------------------------------------------------
 *
 * citus.h
 *	  Setting up for Citus, where that is loaded.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_CITUS_H
#define APPROX_RANK_CITUS_CITUS_H

extern void citus_install(void);
extern Size citus_shmem_size(void);
extern void citus_shmem_init(void);
extern void citus_end_transaction(void);

#endif
