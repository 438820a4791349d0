/*-------------------------------------------------------------------------
 *
 * save.h
 *	  Keeping boards across a clean restart.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SAVE_H
#define APPROX_RANK_SAVE_H

#include "shared/shared_metric.h"

/* save.c */
extern void save_boards(void);

/* save_seal.c */
extern void save_at_startup(void);

/* save_load.c; in a transaction, without any boards lock */
extern void save_load_metric(MetricKey key);
extern void save_load_all(void);

#endif
