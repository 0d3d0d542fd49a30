/* What the steps of retainers_new() share. */
#ifndef HEAPLEDGER_LEAKS_RETAINER_PARTS_H
#define HEAPLEDGER_LEAKS_RETAINER_PARTS_H

#include "leaks/retainers.h"

typedef struct {
  Retainers *retainers;
  const Retention *retention;
  size_t limit;
  /* By node. The HOLDER_SHARED of a root has the id after the root's own. */
  const HolderId *holder_of;
  const Node *origins;
  const uint32_t *distances;
} Folding;

Amount selected_amount(const Retention *retention, Node node);

/* The holder that stands above a block which has no dominator. */
HolderId holder_above(const Folding *folding, Node block);

/* Folds a tree of nodes into one of holders. */
typedef struct {
  GArray *branches;   /* Branch. A parent comes before its children. */
  GHashTable *places; /* From a parent and a holder to one more than where their blocks go. */
  const Folding *folding;
} Folder;

/* The branch for a node, whose own parent is in the branch `parent` or is NO_PARENT. It is another
 * holder's if the node lies too deep. */
uint32_t folder_place(Folder *folder, uint32_t parent, Node node);

static inline Branch *branch_at(const GArray *branches, uint32_t index) {
  return &g_array_index(branches, Branch, index);
}

void retainers_fold_tree(const Folding *folding, const Dominators *dominators);
void retainers_trace_paths(const Folding *folding);

#endif
