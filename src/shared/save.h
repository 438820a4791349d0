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

/* save_load.c */
extern bool save_load_boards(SharedMetric *shared, int *budget);

#endif
