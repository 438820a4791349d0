/*-------------------------------------------------------------------------
 *
 * scope.h
 *	  Which boards one scan serves, and the scan that collects them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_SCOPE_H
#define APPROX_RANK_SCOPE_H

#include "builder/collector.h"
#include "metric/tables.h"
#include "util/map.h"

/*
 * The boards whose labels agree with one in some fields: with all fields just
 * that board, and with none every board.  Or, if "partition" is set, the one
 * board and whichever others the scan comes across.
 */
typedef struct Scope
{
	LabelType type;
	Label label;
	uint32 fields; /* a bit for each */
	Oid partition; /* the first that is scanned */
} Scope;

/* One metric's part in a scan */
typedef struct ScanTarget
{
	const TableSet *tables;
	Collector *collector;
	Map *only; /* if given, the labels to collect */
} ScanTarget;

static inline bool
scope_is_everything(const Scope *scope)
{
	return scope->fields == 0 && !OidIsValid(scope->partition);
}

static inline bool
scope_is_one_board(const Scope *scope)
{
	return scope->fields == (1U << scope->type.nfields) - 1;
}

extern Scope scope_choose(const TableSet *set, const Label *label);
extern void scope_widen(Scope *scope, const TableSet *set);
extern bool scope_contains(const Scope *scope, Label label);
extern uint32 scope_hash(const Scope *scope);
extern void scope_scan(const Scope *scope, ScanTarget *targets, int count, Snapshot snapshot,
					   pg_atomic_uint64 *progress);

#endif
