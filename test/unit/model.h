/*-------------------------------------------------------------------------
 *
 * model.h
 *	  A board beside a sorted array of the same entries.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TEST_MODEL_H
#define APPROX_RANK_TEST_MODEL_H

#include "nodes.h"

typedef struct Model
{
	BoardSpec spec;
	Board *board;
	Board *copy;		 /* an earlier one of the same block, or NULL */
	BoardEntry *entries; /* in list order */
	int count;
	int room;	   /* as much again follows, for scratch */
	bool local;	   /* where the board's nodes go */
	bool long_ids; /* some byte ids are very long */
} Model;

extern const BoardSpec default_spec;

/* model.c: boards on their own */
extern Board *new_board(const BoardSpec *spec);
extern void free_board(Board *board);
extern bool add_entry(Board **board, const BoardEntry *entry);
extern Board *condense(const Board *board);
extern Board *fit_entries(const BoardSpec *spec, const BoardEntry *entries, int count);
extern Board *fit_keys(const BoardSpec *spec, const BoardKey *keys, Size count);
extern const char *audit_keys(const Board *board, const BoardKey *keys, Size count);

/* model.c: changes to both */
extern Model *model_new(const BoardSpec *spec);
extern Model *model_copy(const Model *model);
extern void model_free(Model *model);
extern BoardEntry model_entry(const Model *model, BoardKey key, int64 id);
extern void model_expect_added(Model *model, BoardEntry entry);
extern BoardEntry model_expect_removed(Model *model, int place);
extern void model_add(Model *model, BoardEntry entry);
extern BoardEntry model_remove(Model *model, int place);
extern void model_fit(Model *model);
extern void model_refill(Model *model, int places, bool fitted);
extern BoardKey *model_keys(const Model *model);

/* promises.c */
extern int compare_ranks(const BoardSpec *spec, const BoardEntry *a, const BoardEntry *b);
extern void expect_ordered(const Board *board, const BoardKey *keys, Size count);
extern bool is_settled(const Board *board, double tolerance, int allowance);
extern void expect_promises(const Model *model, const Board *board);
extern void expect_same_image(const Shape *shape, const Board *a, const Board *b);
extern void model_check(Model *model);

/* trees.c */
extern int expect_sound_tree(const Board *board);

/* images.c */
extern Shape shape_of(const BoardSpec *spec);
extern char *write_image(const Shape *shape, const Label *labels, Board *const *boards,
						 uint32 count, Size *length);
extern char *write_one(const Shape *shape, const Board *board, Size *length);
extern const char *read_image(const char *image, Size length, Board **last);

#endif
