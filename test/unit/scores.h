/*-------------------------------------------------------------------------
 *
 * scores.h
 *	  Generated scores, and how well a board ranks them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TEST_SCORES_H
#define APPROX_RANK_TEST_SCORES_H

#include "model.h"

typedef enum Distribution
{
	UNIFORM,
	NORMAL,
	LOG_NORMAL,
	POWER_LAW,
	CAPPED,
	SPIKED,
	CLUSTERED,
	AROUND_ZERO,
	ALL_EQUAL,
	EXTREME,
	DISTRIBUTIONS
} Distribution;

/* Fractions of the true rank, over all entries. */
typedef struct Errors
{
	double mean;
	double worst;
} Errors;

typedef struct EventResult
{
	Errors errors; /* the greatest of those sampled */
	int fits;
} EventResult;

extern const char *const distribution_names[DISTRIBUTIONS];

extern BoardKey score_key(const BoardSpec *spec, int64 score);
extern BoardKey random_key(const BoardSpec *spec, Distribution distribution);
extern BoardKey *random_keys(const BoardSpec *spec, Distribution distribution, Size count);
extern void sort_keys(BoardKey *keys, Size count);
extern Errors rank_errors(const Board *board, const BoardKey *sorted, Size count);
extern EventResult play_event(int players, int updates, int64 reward_border, bool refit);

#endif
