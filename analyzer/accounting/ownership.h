/* Trees of named sizes with ownership edges, and the arithmetic of Perfetto's memory snapshots.
 *
 * "A owns B" means that both describe the same bytes, and that A is charged for them. All owners of
 * one target overlap, as if each began at its first byte, so disjoint owners need a target each.
 * The caller must not make a cycle, nor give owners to both a node and one of its descendants. */
#ifndef HEAPLEDGER_ACCOUNTING_OWNERSHIP_H
#define HEAPLEDGER_ACCOUNTING_OWNERSHIP_H

#include "replay/block.h"

typedef struct MemoryNode MemoryNode;
struct MemoryNode {
  const char *name;    /* Valid UTF-8 with no slash. It may hold control characters and markup. */
  char *path;          /* The names down to it, with slashes between. */
  MemoryNode *parent;  /* NULL for the root, which has no name and is not among the nodes. */
  GPtrArray *children; /* MemoryNode *. Once solved, the most charged first. */
  MemoryNode *target;  /* What it owns, or NULL. */
  int32_t importance;  /* Of that edge. The highest is charged first. */
  GPtrArray *owners;   /* MemoryNode * */

  uint64_t size;   /* As declared, and once solved no less than its children or any owner. */
  uint64_t blocks; /* Once solved, with those of its children. */
  StackId stack;   /* The heaviest of a site's, or NO_STACK. */

  /* Set by solving. */
  uint32_t id;             /* Its index in `nodes`. */
  uint64_t effective_size; /* What it is charged for. Each byte counts once. */
};

typedef struct {
  MemoryNode *root; /* Its effective size is the total. */
  GPtrArray *nodes; /* MemoryNode *. Once solved: parents first, siblings by name. */
  GHashTable *by_path;
} MemoryGraph;

MemoryGraph *memory_graph_new(void);
void memory_graph_free(MemoryGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryGraph, memory_graph_free)

/* Finds or adds a child. Its name may be any bytes: a slash becomes U+2215, which looks the same.
 */
MemoryNode *memory_graph_child(MemoryGraph *graph, MemoryNode *parent, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

static inline void memory_node_add(MemoryNode *node, Amount amount) {
  node->size += amount.bytes;
  node->blocks += amount.blocks;
}

/* If the declared sizes of a node's children come to less than `size`, adds one for the rest. */
void memory_graph_fill(MemoryGraph *graph, MemoryNode *parent, uint64_t size, const char *name);

/* A node owns one target: later calls for it do nothing. */
void memory_node_own(MemoryNode *owner, MemoryNode *target, int32_t importance);

/* Once, when all nodes and edges are there. Where an inner node is larger than its children, it
 * gains one called "<unspecified>". */
void memory_graph_solve(MemoryGraph *graph);

#endif
