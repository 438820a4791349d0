/*-------------------------------------------------------------------------
 *
 * receive.h
 *	  The trigger on the extension's own tables.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_RECEIVE_H
#define APPROX_RANK_RECEIVE_H

#include "commands/trigger.h"

extern HeapTuple receive_row(const TriggerData *event);

#endif
