/*-------------------------------------------------------------------------
 *
 * carrier.h
 *	  Planning the query that carries a request to the shards.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_CARRIER_H
#define APPROX_RANK_CITUS_CARRIER_H

/* The SQL function that takes a request and a shard, and returns the replies */
#define CARRIER_FUNCTION "approx_rank_ask_shard"

extern Oid carrier_function(void);
extern const char *carrier_call(const char *request);
extern void carrier_install_hook(void);

#endif
