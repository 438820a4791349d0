/*-------------------------------------------------------------------------
 *
 * triggers.h
 *	  Getting a metric's triggers to every shard.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_TRIGGERS_H
#define APPROX_RANK_CITUS_TRIGGERS_H

extern void triggers_install_hook(void);

#endif
