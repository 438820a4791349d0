/*-------------------------------------------------------------------------
 *
 * tree_dump.h
 *	  Writing a tree's nodes out as bytes, and reading them back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef APPROX_RANK_TREE_DUMP_H
#define APPROX_RANK_TREE_DUMP_H

#include "tree/tree.h"

typedef void (*DumpWriter)(void *stream, const void *bytes, Size size);

/* Returns false if it cannot give that many bytes.  It must not longjmp. */
typedef bool (*DumpReader)(void *stream, void *bytes, Size size);

extern void tree_dump(const Tree *tree, DumpWriter writer, void *stream);
extern bool tree_undump(Tree *tree, DumpReader reader, void *stream);

#endif
