/* Ordered look-ups in a GTree, which has its own only from GLib 2.68. */
#ifndef HEAPLEDGER_BASE_TREE_H
#define HEAPLEDGER_BASE_TREE_H

#include <glib.h>

/* Either is NULL if there is none. */
typedef struct {
  const void *floor; /* The last key that is not above the wanted one. */
  const void *above; /* The first that is. */
} TreeKeys;

/* `compare` is the tree's own, and gets NULL as its data. */
TreeKeys tree_keys_around(GTree *tree, GCompareDataFunc compare, const void *wanted);

#endif
