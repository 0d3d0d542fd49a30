/* Turns a scan's pointers into the edges between live blocks and roots. */
#ifndef HEAPLEDGER_LEAKS_LINKING_H
#define HEAPLEDGER_LEAKS_LINKING_H

#include "leaks/classes.h"
#include "leaks/edge_places.h"

typedef struct {
  /* Given. */
  const ProcessState *state;
  const ScanLayout *layout;
  const BlockIndex *index;
  RootMap *root_map;
  bool *traced;              /* Unless NULL, set for each block that dead memory points at. */
  const bool *predates_fork; /* For each block. NULL unless the layout has inherited memory. */
  /* Unless NULL, memory of unknown origin is no root, and this is set for what it points at. */
  bool *maybe_held;
  const Classes *classes;
  EdgePlaces *places; /* Unless NULL, it is filled. */

  /* Results, which the caller frees. */
  PointerGraph graph;
  GArray *roots;       /* Root, in the order of their nodes. */
  GHashTable *offsets; /* A pointer's Root.offset, by offset_key(). */
} Linking;

/* A variable with more pointers is an array, and `offsets` does not have them all. */
enum { MOST_FIELDS = 1024 };

static inline void *offset_key(uint32_t root_index, Node target) {
  return GSIZE_TO_POINTER((uint64_t)root_index << 32 | target);
}

/* False if the pointers are damaged, or more than a graph holds. */
bool link_blocks(Linking *linking, const ScanInfo *info);

/* The module whose code called the allocator, or NULL. */
const Module *allocating_module(const Code *code, StackId stack);

#endif
