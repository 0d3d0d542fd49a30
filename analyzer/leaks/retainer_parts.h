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

void retainers_fold_tree(const Folding *folding, const Dominators *dominators);
void retainers_trace_paths(const Folding *folding);

#endif
