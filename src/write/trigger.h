/*-------------------------------------------------------------------------
 *
 * trigger.h
 *	  The trigger function's work: from a row to pending changes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TRIGGER_H
#define APPROX_RANK_TRIGGER_H

#include "commands/trigger.h"

extern void trigger_fire(const TriggerData *event);

#endif
