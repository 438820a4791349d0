/*-------------------------------------------------------------------------
 *
 * constraint.h
 *	  Whether a constraint holds for the rows that a snapshot sees.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CONSTRAINT_H
#define APPROX_RANK_CONSTRAINT_H

#include "access/attnum.h"
#include "utils/snapshot.h"

extern bool constraint_not_null(Oid relid, AttrNumber column, Snapshot snapshot);
extern bool constraint_unique(Oid index, Snapshot snapshot);

#endif
