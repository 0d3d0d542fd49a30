#include "leaks/python_heap.h"

#include "base/memory.h"
#include "base/order.h"
#include "code/packages.h"
#include "read/scan_python.h"

enum {
  SLOT_BYTES = 8,
  LINK_BYTES = 16,
  LIST_BYTES = LINK_BYTES + 5 * SLOT_BYTES,
  /* Before an object may lie a guard of the debug hooks, its dictionary's place, and the links. */
  MOST_PREFIX_BYTES = 3 * LINK_BYTES,
};

typedef enum __attribute__((packed)) { UNJUDGED, PYTHONS, OTHERS } Maker;

struct PythonHeap {
  const ProcessState *state;
  const BlockIndex *index;
  bool has_ended;
  uint8_t *object_offsets; /* Of each tracked object in its block, just past its links; or 0. */
  uint32_t *unexplained;   /* How many of its references no pointer in a block has been met for. */
  uint32_t *spare_slots;   /* One more than the word from which a block holds nothing; or 0. */
  GArray *globals;         /* Root, in order of address. */
  guint next_global;
  Vector makers; /* Maker, by stack. */
};

static void add_tracked(void *self, uint64_t head, uint32_t references) {
  PythonHeap *heap = self;
  uint32_t block = block_index_find(heap->index, head);
  if (block == NO_BLOCK || heap->object_offsets[block]) return;
  uint64_t offset = head + LINK_BYTES - block_index_start(heap->index, block);
  if (offset > MOST_PREFIX_BYTES) return;
  heap->object_offsets[block] = (uint8_t)offset;
  heap->unexplained[block] = references;
}

/* What a dead list has left in memory can look alive under a smaller block. So the owner must be a
 * block of its own, and the slots must end theirs. */
static void add_spare_slots(void *self, uint64_t owner, uint64_t start, uint64_t bytes) {
  PythonHeap *heap = self;
  uint32_t object = block_index_find(heap->index, owner);
  uint32_t block = block_index_find(heap->index, start);
  if (object == NO_BLOCK || block == NO_BLOCK) return;
  AddressRange own = block_index_range(heap->index, object);
  AddressRange table = block_index_range(heap->index, block);
  uint64_t first = (start - table.start) / SLOT_BYTES;
  if (own.start == owner && own.end - owner >= LIST_BYTES &&
      table.end - start - bytes < SLOT_BYTES && first < UINT32_MAX)
    heap->spare_slots[block] = (uint32_t)first + 1;
}

static void add_global(void *self, uint64_t address, const char *name) {
  PythonHeap *heap = self;
  Root root = {ROOT_PYTHON_GLOBAL, .address = address,
               .name = analysis_intern_name(heap->state->analysis, name)};
  g_array_append_val(heap->globals, root);
}

static int by_address(const void *a, const void *b) {
  return ORDER_OF(((const Root *)a)->address, ((const Root *)b)->address);
}

PythonHeap *python_heap_new(const ProcessState *state, const BlockIndex *index,
                            const ScanInfo *info) {
  if (!process_python(state->process)) return NULL;
  PythonHeap *heap = g_new(PythonHeap, 1);
  *heap = (PythonHeap){state,
                       index,
                       scan_follows_python_end(state->process, info),
                       HUGE_ARRAY(uint8_t, (size_t)index->count + 1),
                       HUGE_ARRAY(uint32_t, (size_t)index->count + 1),
                       HUGE_ARRAY(uint32_t, (size_t)index->count + 1),
                       .globals = g_array_new(false, false, sizeof(Root))};
  scan_python_visit(state->process->image, info,
                    &(PythonVisitor){heap, add_tracked, add_spare_slots, add_global});
  g_array_sort(heap->globals, by_address);
  return heap;
}

void python_heap_free(PythonHeap *heap) {
  huge_free(heap->object_offsets);
  huge_free(heap->unexplained);
  huge_free(heap->spare_slots);
  g_array_unref(heap->globals);
  vector_clear(&heap->makers);
  g_free(heap);
}

const Root *python_heap_global(PythonHeap *heap, uint64_t source) {
  for (; heap->next_global < heap->globals->len; heap->next_global++) {
    const Root *root = &g_array_index(heap->globals, Root, heap->next_global);
    if (root->address >= source) return root->address == source ? root : NULL;
  }
  return NULL;
}

static uint64_t object_of(const PythonHeap *heap, Node block) {
  return block_index_start(heap->index, block) + heap->object_offsets[block];
}

static bool is_in_spare_slot(const PythonHeap *heap, Pointer pointer, Node source) {
  uint32_t spare = heap->spare_slots[source];
  return spare &&
         (pointer.source - block_index_start(heap->index, source)) / SLOT_BYTES >= spare - 1;
}

bool python_heap_count(PythonHeap *heap, Pointer pointer, Node source, Node target) {
  if (is_in_spare_slot(heap, pointer, source)) return false;
  if (!heap->object_offsets[target]) return true;
  if (heap->object_offsets[source] && object_of(heap, source) - pointer.source - 1 < LINK_BYTES &&
      pointer.target < object_of(heap, target))
    return false;
  /* One that leads further in is no reference. A small set has such a pointer to its own table. */
  if (pointer.target < object_of(heap, target) + SLOT_BYTES)
    heap->unexplained[target] -= heap->unexplained[target] > 0;
  return true;
}

static bool is_pythons(PythonHeap *heap, Node node) {
  const Block *block = block_index_at(heap->index, node);
  if (block_is_object(block) || heap->object_offsets[node]) return true;
  StackId stack = state_bin(heap->state, block)->stack;
  Maker *maker = VECTOR_AT(&heap->makers, Maker, stack);
  if (*maker == UNJUDGED)
    *maker = stack_is_pythons(heap->state->analysis->code, stack) ? PYTHONS : OTHERS;
  return *maker == PYTHONS;
}

bool python_heap_holds_firmly(PythonHeap *heap, Node target, uint64_t address) {
  const Block *block = block_index_at(heap->index, target);
  return block_is_object(block) || (address - block->address <= MOST_PREFIX_BYTES &&
                                    (block_was_found(block) || is_pythons(heap, target)));
}

static void hold_from(const PointerGraph *graph, bool *held, Node *pending, Node start) {
  size_t count = 0;
  if (!held[start]) pending[count++] = start;
  held[start] = true;
  while (count) {
    Node node = pending[--count];
    FOR_EACH_EDGE(edge, graph, node) {
      Node target = edge_target(*edge);
      if (held[target] || edge_is_weak(*edge)) continue;
      pending[count++] = target;
      held[target] = true;
    }
  }
}

/* The blocks that the roots surely lead to, or an object with a reference that no pointer explains.
 * A stray pointer into garbage must not make it a possible leak. */
static bool *find_held(const PythonHeap *heap, const PointerGraph *graph) {
  bool *held = HUGE_ARRAY(bool, (size_t)graph->node_count + 1);
  AUTO_HUGE Node *pending = HUGE_ARRAY(Node, (size_t)graph->node_count + 1);
  for (Node root = graph->block_count; root < graph->node_count; root++)
    hold_from(graph, held, pending, root);
  for (Node node = 0; node < graph->block_count && !heap->has_ended; node++)
    if (heap->unexplained[node]) hold_from(graph, held, pending, node);
  return held;
}

static void add_node(PointerGraph *graph, uint32_t end_of_edges) {
  PackedArray firsts = {0};
  for (Node node = 0; node <= graph->node_count; node++)
    packed_array_append(&firsts, packed_array_get(&graph->first_edge, node));
  packed_array_append(&firsts, end_of_edges);
  packed_array_finish(&firsts);
  packed_array_clear(&graph->first_edge);
  graph->first_edge = firsts;
  graph->node_count++;
  vector_reserve(&graph->edges, (size_t)end_of_edges + 1, sizeof(Edge));
}

void python_heap_add_root(PythonHeap *heap, PointerGraph *graph, GArray *roots) {
  AUTO_HUGE bool *held = find_held(heap, graph);
  uint32_t first = packed_array_get(&graph->first_edge, graph->node_count), end = first;
  for (Node node = 0; node < graph->block_count && end < UINT32_MAX; node++)
    if (!held[node] && (heap->has_ended ? is_pythons(heap, node) : heap->object_offsets[node]))
      *VECTOR_AT(&graph->edges, Edge, end++) = edge_to(node, false);
  if (end == first || graph->node_count >= MAX_NODES) return;
  add_node(graph, end);
  Root root = {.kind = heap->has_ended ? ROOT_PYTHON_REMAINS : ROOT_PYTHON_GARBAGE};
  g_array_append_val(roots, root);
}
