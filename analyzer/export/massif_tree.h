/* The tree of a detailed massif snapshot: the allocator's callers, then their callers. */
#ifndef HEAPLEDGER_EXPORT_MASSIF_TREE_H
#define HEAPLEDGER_EXPORT_MASSIF_TREE_H

#include "code/code.h"

#include <stdio.h>

typedef struct MassifTree MassifTree;

MassifTree *massif_tree_new(FILE *file, Code *code);
void massif_tree_free(MassifTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MassifTree, massif_tree_free)

/* Of the live bytes of a TallyRow for each stack. Their order settles ties. */
void massif_tree_write(MassifTree *tree, const GArray *rows);

/* Text that ms_print reads whole. The caller frees it. */
char *massif_text(const char *text);

#endif
