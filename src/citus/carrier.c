/*-------------------------------------------------------------------------
 *
 * carrier.c
 *	  Planning the query that carries a request to the shards.
 *
 * A request travels as
 *
 *     SELECT approx_rank_ask_shard(request, NULL) FROM table WHERE column = ...
 *
 * so that Citus provides the routing, the connections and the transaction.  But the
 * function must run once in each task, whatever rows the shard has, and SQL that
 * Citus would pass on cannot say that.  So where the query arrives, it loses its FROM
 * clause, and the shard becomes the function's second argument.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "citus/carrier.h"
#include "citus/catalogs.h"
#include "metric/catalog.h"
#include "metric/parts.h"
#include "util/sql.h"

static planner_hook_type previous_hook;

/*
 * Return the function's oid, or InvalidOid if the extension's SQL objects are older.
 * A user may then have taken its name, but only a superuser can create a C function.
 */
Oid
carrier_function(void)
{
	HeapTuple tuple =
		SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum(CARRIER_FUNCTION),
						PointerGetDatum(buildoidvector((Oid[]){BYTEAOID, REGCLASSOID}, 2)),
						ObjectIdGetDatum(catalog_schema()));
	const FormData_pg_proc *proc;
	Oid function;

	if (!HeapTupleIsValid(tuple))
		return InvalidOid;
	proc = (Form_pg_proc) GETSTRUCT(tuple);
	function = proc->prolang == ClanguageId ? proc->oid : InvalidOid;
	ReleaseSysCache(tuple);
	return function;
}

/*
 * Return the function's call, given SQL for the request.  Both arguments have their exact
 * types, or a user's overload in the same schema could be chosen, and run by a superuser.
 */
const char *
carrier_call(const char *request)
{
	return psprintf(
		"%s(%s::pg_catalog.bytea, NULL::pg_catalog.regclass)",
		quote_qualified_identifier(get_namespace_name(catalog_schema()), CARRIER_FUNCTION),
		request);
}

/* Return the function's call if a query is a carrier, and otherwise NULL. */
static FuncExpr *
find_call(const Query *query)
{
	FuncExpr *call;

	if (query->commandType != CMD_SELECT || list_length(query->targetList) != 1 ||
		query->rtable == NIL)
		return NULL;
	call = (FuncExpr *) linitial_node(TargetEntry, query->targetList)->expr;
	if (!IsA(call, FuncExpr) || call->funcresulttype != BYTEAOID || list_length(call->args) != 2 ||
		!IsA(lsecond(call->args), Const) || !lsecond_node(Const, call->args)->constisnull ||
		!(IsA(linitial(call->args), Const) || IsA(linitial(call->args), Param)))
		return NULL;
	return call->funcid == carrier_function() ? call : NULL;
}

/* Return a query that only calls the function, for one shard. */
static Query *
call_once(const Query *carrier, const FuncExpr *call, Oid shard)
{
	Query *query = makeNode(Query);
	FuncExpr *copy = copyObjectImpl(call);

	lsecond(copy->args) =
		makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(shard), false, true);
	query->commandType = CMD_SELECT;
	query->canSetTag = carrier->canSetTag;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList = list_make1(makeTargetEntry(
		(Expr *) copy, 1, linitial_node(TargetEntry, carrier->targetList)->resname, false));
	return query;
}

/* The planner hook, which runs outside Citus's */
static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	planner_hook_type plan = previous_hook != NULL ? previous_hook : standard_planner;
	const FuncExpr *call = find_call(query);
	PlannedStmt *planned;
	SqlSession session;
	Oid relid;

	if (likely(call == NULL))
		return plan(query, text, options, parameters);

	/* A view in a shard's place would have its functions run by whoever asks, even a superuser. */
	if (list_length(query->rtable) != 1 ||
		linitial_node(RangeTblEntry, query->rtable)->rtekind != RTE_RELATION)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("a request to a shard must select from one table"),
				errhint("Leave approx_rank_ask_shard() to the extension, and shards to Citus."));
	relid = linitial_node(RangeTblEntry, query->rtable)->relid;
	if (part_number(get_rel_name(relid)) != 0 && !catalogs_have_table(relid))
	{
		/* Citus may keep the plan, which must go with the shard. */
		planned = plan(call_once(query, call, relid), text, options, parameters);
		planned->relationOids = lappend_oid(planned->relationOids, relid);
		return planned;
	}
	if (!superuser())
		return plan(query, text, options, parameters);

	/* We may have become a superuser for a reader, and planning runs functions of the table's. */
	session = sql_become_owner(relid);
	planned = plan(query, text, options, parameters);
	sql_restore(session);
	return planned;
}

/* Install the hook, at server start. */
void
carrier_install_hook(void)
{
	previous_hook = planner_hook;
	planner_hook = plan_query;
}
