/*-------------------------------------------------------------------------
 *
 * arguments.h
 *	  Checking the SQL functions' arguments.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_ARGUMENTS_H
#define APPROX_RANK_ARGUMENTS_H

#include "fmgr.h"

#include "statement/resolve.h"

extern bool argument_may_execute(FunctionCallInfo fcinfo, const char *name, int nargs);
extern void argument_require_execute(FunctionCallInfo fcinfo, const char *name, int nargs);
extern void argument_check_overload(FunctionCallInfo fcinfo, int released_nargs);
extern void argument_check_view(FunctionCallInfo fcinfo, const char *released_name);
extern void argument_require(FunctionCallInfo fcinfo, int number, const char *name);
extern char *argument_name(FunctionCallInfo fcinfo, int number, const char *name);
extern int64 argument_in_range(int64 value, const char *name, int64 least, int64 most);
extern Oid argument_type(FunctionCallInfo fcinfo, int number);
extern void argument_metric(const char *name, ResolvedMetric *resolved);
extern Metric *argument_unlocked_metric(const char *name);
extern Metric *argument_local_metric(const char *name);
extern void argument_check_board(const char *metric, ValueType label_type, bool given,
								 bool optional);
extern void argument_report_unknown_metric(const char *name);

#endif
