/*-------------------------------------------------------------------------
 *
 * rows.c
 *	  Forming result rows.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "api/rows.h"

/* Add a text column, or a NULL for a null pointer. */
void
row_add_text(ResultRow *row, const char *string)
{
	row_add_if(row, string != NULL, string != NULL ? CStringGetTextDatum(string) : (Datum) 0);
}

/* Return the function's row type.  An older SQL definition may have fewer columns than we fill. */
static TupleDesc
result_type(FunctionCallInfo fcinfo)
{
	const ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	TupleDesc descriptor = NULL;

	/* The executor has mostly worked it out already, which takes as long as five rows. */
	if (set != NULL && IsA(set, ReturnSetInfo) && set->expectedDesc != NULL)
		descriptor = CreateTupleDescCopy(set->expectedDesc);
	else if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
		descriptor = NULL;
	if (descriptor == NULL || descriptor->natts > MAX_RESULT_COLUMNS)
		elog(ERROR, "the function's SQL definition does not match the library");
	return descriptor;
}

static void
pad(ResultRow *row, TupleDesc descriptor)
{
	while (row->count < descriptor->natts)
		row_add_if(row, false, (Datum) 0);
}

/* Return a row as the value of a function that has OUT parameters. */
Datum
row_return(FunctionCallInfo fcinfo, ResultRow *row)
{
	TupleDesc descriptor = BlessTupleDesc(result_type(fcinfo));

	pad(row, descriptor);
	return HeapTupleGetDatum(heap_form_tuple(descriptor, row->values, row->nulls));
}

/* Set up the tuple store that a set-returning function's rows go to. */
void
rows_begin(FunctionCallInfo fcinfo)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext caller;

	if (result == NULL || !IsA(result, ReturnSetInfo) || !(result->allowedModes & SFRM_Materialize))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set-valued function called in context that cannot accept a set"),
				errhint("Call the function in FROM."));
	caller = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);
	result->returnMode = SFRM_Materialize;
	result->setDesc = result_type(fcinfo);
	result->setResult = tuplestore_begin_heap((result->allowedModes & SFRM_Materialize_Random) != 0,
											  false, work_mem);
	MemoryContextSwitchTo(caller);
}

void
rows_put(FunctionCallInfo fcinfo, ResultRow *row)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	pad(row, result->setDesc);
	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
	row->count = 0;
}
