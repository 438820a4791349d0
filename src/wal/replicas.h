/*-------------------------------------------------------------------------
 *
 * replicas.h
 *	  Who replicates from this server.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_REPLICAS_H
#define APPROX_RANK_REPLICAS_H

/* Whether there is any connection or slot of each kind */
typedef struct Replicas
{
	bool physical;
	bool logical;
} Replicas;

extern Replicas replicas_find(void);

#endif
