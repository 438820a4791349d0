/*-------------------------------------------------------------------------
 *
 * transport.h
 *	  Sending errands to their shards, through Citus.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_TRANSPORT_H
#define APPROX_RANK_CITUS_TRANSPORT_H

#include "citus/distribution.h"
#include "citus/message.h"
#include "util/sql.h"

extern bool transport_reads_directly(const Shard *shard);
extern void transport_lock_table(Oid relid);
extern Errand *transport_errands(Target target, const Question *question);
extern bool transport_send(Target target, Errand *errands, int count, int try);
extern SqlSession transport_begin_session(const Distribution *distribution);
extern void transport_report_missing(const Distribution *distribution, int64 shard);

#endif
