/*-------------------------------------------------------------------------
 *
 * rights.c
 *	  What the current user may do with a metric.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "statement/rights.h"

static bool
may_select(Oid relid)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), ACL_SELECT, &missing) == ACLCHECK_OK;
}

static bool
may_select_columns(const Metric *metric)
{
	const Definition *definition = &metric->definition;
	Oid schema = get_rel_namespace(definition->relid);

	if (!OidIsValid(schema) || !compat_may_use_schema(schema, GetUserId()))
		return false;
	if (may_select(definition->relid))
		return true;
	for (int kind = 0; metric->defined && kind < NUM_COLUMN_KINDS; kind++)
	{
		bool missing = false;

		if (kind != COLUMN_EXCLUDE && definition->columns[kind] != InvalidAttrNumber &&
			pg_attribute_aclcheck_ext(definition->relid, definition->columns[kind], GetUserId(),
									  ACL_SELECT, &missing) != ACLCHECK_OK)
			return false;
	}
	return metric->defined;
}

static bool
under_row_security(const Metric *metric)
{
	return check_enable_rls(metric->definition.relid, InvalidOid, true) == RLS_ENABLED;
}

/*
 * May the user read the metric's table? A yes is remembered while the metric is
 * current, since whatever could change it also outdates the metric.
 */
static bool
may_read_table(Metric *metric)
{
	if (metric->definition.public_read ||
		(metric->current && metric->allowed_reader == GetUserId()))
		return true;
	if (!may_select_columns(metric) || under_row_security(metric))
		return false;
	if (!InNoForceRLSOperation())
		metric->allowed_reader = GetUserId();
	return true;
}

bool
rights_may_read_images(void)
{
	return may_select(store_table(STORE_IMAGES));
}

bool
rights_may_remove_images(void)
{
	return pg_class_aclcheck(store_table(STORE_IMAGES), GetUserId(), ACL_DELETE) == ACLCHECK_OK;
}

/* Refuse to track a table under a clone's name, which would put its rows into the clone's ranks. */
void
rights_check_name(const char *metric, Oid relid)
{
	List *attachments = store_attachments(metric);
	ListCell *cell;

	foreach(cell, attachments)
		if (((const Attachment *) lfirst(cell))->relid != relid && !rights_may_remove_images())
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("metric \"%s\" already exists, and counts other servers' entries", metric),
				errhint("Choose another name, or have its sources detached first."));
}

/* May the user see a metric's state and size, even without the right to read it? */
bool
rights_may_monitor(const ResolvedMetric *resolved)
{
	Oid relid = resolved->metric != NULL ? resolved->metric->definition.relid : InvalidOid;

	return has_privs_of_role(GetUserId(), ROLE_PG_MONITOR) ||
		   (get_rel_name(relid) != NULL && compat_owns_table(relid, GetUserId()));
}

/*
 * Return a source that the user may not read, or NULL.  A source takes the
 * rights of the table that it was attached to, and of no other table that later
 * has the metric's name.
 */
static const Source *
forbidden_source(const ResolvedMetric *resolved)
{
	for (int i = 0; i < resolved->nsources; i++)
	{
		const Source *source = &resolved->sources[i];

		if (!source->own && !source->header.public_read &&
			(resolved->metric == NULL ||
			 source->attached_to != resolved->metric->definition.relid) &&
			!rights_may_read_images())
			return source;
	}
	return NULL;
}

bool
rights_may_read(const ResolvedMetric *resolved)
{
	return (resolved->metric == NULL || may_read_table(resolved->metric)) &&
		   forbidden_source(resolved) == NULL;
}

/* Raise an error, with the reason, unless the user may read the metric's table. */
static void
check_table(Metric *metric)
{
	const char *table;

	if (may_read_table(metric))
		return;
	table = catalog_table_name(metric->definition.relid);
	ereport(
		ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		errmsg("permission denied for metric \"%s\"", metric->definition.name),
		may_select_columns(metric)
			? errdetail("Row-level security on table %s applies to the current user.", table)
			: errdetail(
				  "Reading needs SELECT on the %s columns of table %s, and USAGE on its schema.",
				  metric->definition.condition != NULL ? "id, score, board, tie-break and condition"
													   : "id, score, board and tie-break",
				  table),
		errhint("Ask the table's owner for that right, or to track the metric with public_read."));
}

void
rights_check_read(const ResolvedMetric *resolved)
{
	if (resolved->metric != NULL)
		check_table(resolved->metric);
	if (forbidden_source(resolved) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for metric \"%s\"", resolved->name),
			errdetail("It counts a source that is not attached to a table here."),
			resolved->metric != NULL
				? errhint("Have approx_rank_attach() called again for each source.")
				: errhint(
					  "Ask for SELECT on approx_rank_images, or for an image with public_read."));
}

void
rights_check_owner(Oid relid)
{
	if (!compat_owns_table(relid, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of table %s", catalog_table_name(relid)),
				errhint("Call the function as the table's owner, or as a member of that role."));
}

/* Require ownership and the right to read: forced row-level security binds the owner too. */
void
rights_check_whole_table(Metric *metric)
{
	rights_check_owner(metric->definition.relid);
	check_table(metric);
}
