/*-------------------------------------------------------------------------
 *
 * answer.h
 *	  Answering a question about one board of a shard.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_CITUS_ANSWER_H
#define APPROX_RANK_CITUS_ANSWER_H

#include "citus/message.h"

extern bool answer_is_allowed(Oid relid);
extern void answer_read(const char *part, uint32 shape_hash, Errand *errand);
extern uint64 answer_top_signature(const Board *board, int top_size, BoardKey cut);

#endif
