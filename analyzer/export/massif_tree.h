/* The tree of a detailed massif snapshot: the allocator's callers, then their callers. */
#ifndef HEAPLEDGER_EXPORT_MASSIF_TREE_H
#define HEAPLEDGER_EXPORT_MASSIF_TREE_H

#include "base/vector.h"
#include "code/code.h"

#include <stdio.h>

typedef struct MassifTree MassifTree;

MassifTree *massif_tree_new(FILE *file, Code *code);
void massif_tree_free(MassifTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MassifTree, massif_tree_free)

/* `live_bytes` holds a uint64_t for each StackId. */
void massif_tree_write(MassifTree *tree, Vector *live_bytes);

/* Text that ms_print reads whole. The caller frees it. */
char *massif_text(const char *text);

#endif
