/*-------------------------------------------------------------------------
 *
 * tests.h
 *	  The lists of tests; each ends with an entry that has no name.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TESTS_H
#define APPROX_RANK_TESTS_H

#include "scores.h"

typedef struct Test
{
	const char *name;
	void (*run)(void);
} Test;

extern const Test property_tests[];
extern const Test list_tests[];
extern const Test tree_tests[];
extern const Test rank_tests[];
extern const Test undo_tests[];
extern const Test sort_tests[];
extern const Test fit_tests[];
extern const Test audit_tests[];
extern const Test image_tests[];

#endif
