/*-------------------------------------------------------------------------
 *
 * track.h
 *	  The steps that approx_rank_track() and approx_rank_define() share.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TRACK_H
#define APPROX_RANK_TRACK_H

#include "metric/definition.h"

/* How many arguments approx_rank_track() had in version 0.1.0, and has with all options */
#define TRACK_RELEASED_NARGS 10
#define TRACK_FULL_NARGS 13

extern void track_begin(const Definition *definition, const char *function);
extern bool track_finish(Definition *definition);

#endif
