#include "accounting/heap_nodes.h"

#include "base/order.h"
#include "base/tree.h"

#include <string.h>

struct HeapNodes {
  MemoryGraph *graph;
  const Analysis *analysis;
  MemoryNode **by_heap;
  GTree *extents;           /* Extent -> its holder */
  GHashTable *pool_holders; /* The set of those holders. */
};

/* The addresses of a pool that one block backs. */
typedef struct {
  HeapId pool;
  uint64_t start, end;
} Extent;

static int compare_extents(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
  const Extent *left = a, *right = b;
  if (left->pool != right->pool) return left->pool < right->pool ? -1 : 1;
  return ORDER_OF(left->end, right->end);
}

static int compare_blocks_by_size(const void *a, const void *b) {
  const Block *left = *(const Block *const *)a, *right = *(const Block *const *)b;
  if (left->size != right->size) return left->size > right->size ? -1 : 1;
  return ORDER_OF(left->event, right->event) ?: ORDER_OF(left->address, right->address);
}

char *holder_name(const MemoryNode *holder) {
  if (!holder->parent->parent->parent) return g_strdup(holder->name); /* Just under "heaps". */
  return g_strconcat(holder->parent->name, " ", holder->name, NULL);
}

/* Whether a pool's name could be taken for that of a built-in heap, or of a holder. */
static bool is_ambiguous(const char *name) {
  return g_str_equal(name, "malloc") || g_str_equal(name, "mmap") || g_str_equal(name, "stacks") ||
         strstr(name, " in ");
}

MemoryNode *heap_nodes_heap(HeapNodes *heaps, HeapId heap) {
  if (!heaps->by_heap[heap]) {
    MemoryNode *top = memory_graph_child(heaps->graph, heaps->graph->root, "heaps");
    const char *name = analysis_heap(heaps->analysis, heap)->name;
    const char *quote = heap >= HEAP_FIRST_DECLARED && is_ambiguous(name) ? "'" : "";
    heaps->by_heap[heap] = memory_graph_child(heaps->graph, top, "%s%s%s", quote, name, quote);
  }
  return heaps->by_heap[heap];
}

MemoryNode *heap_nodes_holder(HeapNodes *heaps, const Block *block) {
  if (block->heap < HEAP_FIRST_DECLARED) return heap_nodes_heap(heaps, block->heap);
  Extent before = {.pool = block->heap, .end = block->address};
  const Extent *extent = tree_keys_around(heaps->extents, compare_extents, &before).above;
  bool inside = extent && extent->pool == block->heap && extent->start <= block->address;
  return inside ? g_tree_lookup(heaps->extents, extent) : heap_nodes_heap(heaps, block->heap);
}

static void add_backing(HeapNodes *heaps, const Block *block, Amount amount, HeapId pool) {
  MemoryNode *host = heap_nodes_holder(heaps, block), *pool_node = heap_nodes_heap(heaps, pool);
  g_autofree char *host_name = holder_name(host);
  MemoryNode *holder = memory_graph_child(heaps->graph, pool_node, "in %s", host_name);
  MemoryNode *backing = memory_graph_child(heaps->graph, host, "backing %s", pool_node->name);
  memory_node_add(backing, amount);
  memory_node_own(holder, backing, 0);
  Extent extent = {pool, block->address, block->address + block->size};
  g_tree_replace(heaps->extents, g_memdup2(&extent, sizeof extent), holder);
  g_hash_table_add(heaps->pool_holders, holder);
}

HeapNodes *heap_nodes_new(MemoryGraph *graph, const ProcessState *state) {
  const Analysis *analysis = state->analysis;
  HeapNodes *heaps = g_new(HeapNodes, 1);
  *heaps = (HeapNodes){graph, analysis, g_new0(MemoryNode *, analysis->heaps->len),
                       g_tree_new_full(compare_extents, NULL, g_free, NULL),
                       g_hash_table_new(NULL, NULL)};
  if (analysis->heaps->len <= HEAP_FIRST_DECLARED) return heaps;

  g_autoptr(GPtrArray) blocks = g_ptr_array_new();
  LiveIterator all = live_blocks(state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&all));)
    if (live_backed_pool(state->live, block)) g_ptr_array_add(blocks, (void *)block);
  /* A block can lie only in one that was added before it, so no pool comes to own itself. */
  g_ptr_array_sort(blocks, compare_blocks_by_size);
  for (guint i = 0; i < blocks->len; i++) {
    const Block *block = blocks->pdata[i];
    add_backing(heaps, block, block_amount(state->process, block),
                live_backed_pool(state->live, block));
  }
  return heaps;
}

void heap_nodes_finish(HeapNodes *heaps) {
  GHashTableIter holders;
  g_hash_table_iter_init(&holders, heaps->pool_holders);
  for (MemoryNode *holder; g_hash_table_iter_next(&holders, (void **)&holder, NULL);)
    memory_graph_fill(heaps->graph, holder, holder->target->size, "free");
  g_hash_table_unref(heaps->pool_holders);
  g_tree_unref(heaps->extents);
  g_free(heaps->by_heap);
  g_free(heaps);
}
