/*-------------------------------------------------------------------------
 *
 * not_null.h
 *	  Whether a column's NOT NULL holds, now and for a snapshot.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_NOT_NULL_H
#define APPROX_RANK_NOT_NULL_H

#include "access/attnum.h"
#include "utils/snapshot.h"

extern bool not_null_holds(Oid relid, AttrNumber column, Snapshot snapshot);

#endif
