/*-------------------------------------------------------------------------
 *
 * triggers.c
 *	  The trigger functions: that of tracked tables, and that of received images.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "sources/receive.h"
#include "write/trigger.h"

PG_FUNCTION_INFO_V1(approx_rank_trigger_v1);
PG_FUNCTION_INFO_V1(approx_rank_receive_v1);

/* Return the event of a trigger call, or raise an error for any other call. */
static const TriggerData *
trigger_event(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as a trigger"),
				errhint("Define metrics with approx_rank_define(), which creates the triggers."));
	return (const TriggerData *) fcinfo->context;
}

Datum
approx_rank_trigger_v1(PG_FUNCTION_ARGS)
{
	trigger_fire(trigger_event(fcinfo));
	return PointerGetDatum(NULL);
}

Datum
approx_rank_receive_v1(PG_FUNCTION_ARGS)
{
	return PointerGetDatum(receive_row(trigger_event(fcinfo)));
}
