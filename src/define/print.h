/*-------------------------------------------------------------------------
 *
 * print.h
 *	  Writing a definition as a window query.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_PRINT_H
#define APPROX_RANK_PRINT_H

#include "metric/definition.h"

extern char *print_definition(const Definition *definition);

#endif
