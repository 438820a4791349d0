/*-------------------------------------------------------------------------
 *
 * writes.h
 *	  Whether this transaction may have written through Citus.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_WRITES_H
#define APPROX_RANK_CITUS_WRITES_H

extern void writes_install_hooks(void);
extern bool writes_may_exist(void);
extern void writes_forget(void);

#endif
