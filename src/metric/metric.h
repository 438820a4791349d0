/*-------------------------------------------------------------------------
 *
 * metric.h
 *	  A metric as the catalogs have it now, cached by name.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_METRIC_H
#define APPROX_RANK_METRIC_H

#include "lib/ilist.h"

#include "metric/definition.h"
#include "shared/shared_metric.h"

/*
 * A metric stays readable to the end of the transaction, even once it is not
 * current.  metric_unchanged() must compare whatever metric_load() fills in.
 */
typedef struct Metric
{
	Definition definition; /* name and relid always; the rest if "defined" */
	bool defined;
	bool unlogged;	 /* its table is, so a standby has none of its rows */
	Problem problem; /* why its boards cannot be served */
	bool elsewhere; /* that is only because the rows are in shards, which have parts; see parts.c */
	MetricKey key;
	List *tables;			  /* all that have a trigger with its name */
	uint64 fingerprint;		  /* of its two triggers' versions */
	TransactionId changed_by; /* a transaction of ours that the fingerprint reflects */
	bool excludes_writers;	  /* it has changed every partition's trigger, and so locked them all */

	bool current;		/* no invalidation has concerned it */
	Oid allowed_reader; /* a role whose right to read is known */
	void *location;		/* if "elsewhere": for whoever knows the shards, in "context" */
	MemoryContext context;
	dlist_node cache_link;
} Metric;

/* What a look at all of a metric's partitions finds */
typedef struct Inspection
{
	Problem problem;   /* the first that keeps some board from being built */
	bool fires_always; /* no trigger is skipped by logical replication */
	bool all_ours;	   /* this transaction has changed every row trigger */
} Inspection;

/* If set, says why a table's own rows must not be ranked, and whether they are in shards. */
extern Problem (*metric_locate_hook)(const Metric *metric, bool *elsewhere);

/* load.c */
extern void metric_load(Metric *metric, const char *name, List *tables);
extern Problem metric_check_table(const Metric *metric, Oid relid, Oid parent_trigger,
								  AttrNumber *columns, const TriggerRow **trigger);
extern Inspection metric_inspect(const Metric *metric);

/* metric.c */
extern Metric *metric_find(const char *name);
extern Metric *metric_find_by_key(MetricKey key, bool *exists);
extern List *metric_names(void);
extern int metric_count(void);

extern Problem metric_try_refresh(Metric **metric);
extern Metric *metric_refresh(Metric *metric);
extern bool metric_is_redefined(const Metric *metric);
extern Problem metric_redefined_problem(const Metric *metric);
extern bool metric_changed_here(const Metric *metric);
extern void metric_announce_names(void);
extern void metric_relation_changed(Oid relid);
extern void metric_end_transaction(void);

#endif
