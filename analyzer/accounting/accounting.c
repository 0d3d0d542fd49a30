/* Every target has one owner of its own size, or else owners that really overlap. Remainders are
 * leaves of their own, so the arithmetic has no fractions to truncate. */
#include "accounting/accounting.h"

#include "accounting/category_nodes.h"
#include "accounting/heap_nodes.h"

/* A heap is charged for its blocks before the ledger is, which leaves them to the categories. */
enum { IMPORTANCE_OF_LEDGER = 0, IMPORTANCE_OF_HEAP = 1 };

typedef enum { KIND_ANONYMOUS, KIND_FILE, KIND_SHARED, KIND_BREAK, KIND_RESERVED } MappingKind;
static const char *const mapped_names[] = {"anonymous", "files", "shared", "brk", "reserved"};

typedef struct {
  const ProcessState *state;
  MemoryGraph *graph;
  HeapNodes *heaps;
  Amount malloc_blocks, mapped[G_N_ELEMENTS(mapped_names)];
} Builder;

static MappingKind mapped_kind(const Block *block) {
  if (block->flags & BLOCK_NO_ACCESS) return KIND_RESERVED;
  if (block->flags & BLOCK_FILE) return KIND_FILE;
  if (block->flags & BLOCK_SHARED) return KIND_SHARED;
  return block->flags & BLOCK_BREAK ? KIND_BREAK : KIND_ANONYMOUS;
}

/* A leaf for blocks that get no category. Most are like the block before, so that is remembered. */
static void add_to_leaf(MemoryGraph *graph, MemoryNode **leaf, MemoryNode *holder, const char *name,
                        Amount amount) {
  if (!*leaf || (*leaf)->parent != holder) *leaf = memory_graph_child(graph, holder, "%s", name);
  memory_node_add(*leaf, amount);
}

static void add_blocks(Builder *builder, size_t site_limit) {
  const ProcessState *state = builder->state;
  bool unfiltered = filter_is_default(state->analysis->filter);
  CategoryNodes *categories = category_nodes_new(builder->graph, state);
  MemoryNode *inherited = NULL, *filtered_out = NULL;
  LiveIterator blocks = live_blocks(state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    Amount amount = block_amount(state->process, block);
    if (block->heap == HEAP_MALLOC) amount_add(&builder->malloc_blocks, amount);
    if (block->heap == HEAP_MMAP) amount_add(&builder->mapped[mapped_kind(block)], amount);
    /* The ledger has what is resident of stacks, and their blocks only estimate that. */
    if (block->heap == HEAP_STACKS || live_backed_pool(state->live, block)) continue;
    MemoryNode *holder = heap_nodes_holder(builder->heaps, block);
    if (live_is_inherited(state->live, block))
      add_to_leaf(builder->graph, &inherited, holder, "inherited", amount);
    else if (unfiltered || state_selects(state, block))
      category_nodes_add(categories, holder, block, amount);
    else
      add_to_leaf(builder->graph, &filtered_out, holder, "filtered out", amount);
  }
  category_nodes_finish(categories, site_limit);
}

static MemoryNode *mappings_of(const Builder *builder, const char *maker) {
  MemoryNode *top = memory_graph_child(builder->graph, builder->graph->root, "mappings");
  return memory_graph_child(builder->graph, top, "%s", maker);
}

static MemoryNode *in_malloc_mappings(const Builder *builder, const char *name) {
  return memory_graph_child(builder->graph, mappings_of(builder, "malloc"), "%s", name);
}

static void link_heaps(Builder *builder) {
  if (builder->malloc_blocks.blocks) {
    MemoryNode *blocks = in_malloc_mappings(builder, "blocks");
    blocks->size = builder->malloc_blocks.bytes;
    memory_node_own(heap_nodes_heap(builder->heaps, HEAP_MALLOC), blocks, IMPORTANCE_OF_HEAP);
  }
  for (size_t kind = 0; kind < G_N_ELEMENTS(mapped_names); kind++) {
    if (!builder->mapped[kind].blocks) continue;
    MemoryNode *program = mappings_of(builder, "program");
    memory_graph_child(builder->graph, program, "%s", mapped_names[kind])->size =
        builder->mapped[kind].bytes;
    memory_node_own(heap_nodes_heap(builder->heaps, HEAP_MMAP), program, IMPORTANCE_OF_HEAP);
  }
}

/* The mappings that hold a row's pages, or NULL if no event tells of them. */
static MemoryNode *target_of_row(const Builder *builder, LedgerRow row, uint64_t bytes) {
  if (row == LEDGER_MAPPINGS || row == LEDGER_GO_HEAP) return mappings_of(builder, "program");
  if (row >= (LedgerRow)LEDGER_HEAP_ROWS) return NULL;
  MemoryNode *target =
      in_malloc_mappings(builder, row == LEDGER_LIVE ? "blocks" : ledger_row_key(row));
  target->size = MAX(target->size, bytes);
  return target;
}

static void split_files(const Builder *builder, MemoryNode *files, uint64_t program_bytes) {
  MemoryNode *mapped = memory_graph_child(builder->graph, files, "mapped by the program");
  mapped->size = program_bytes;
  memory_node_own(mapped, mappings_of(builder, "program"), IMPORTANCE_OF_LEDGER);
  memory_graph_fill(builder->graph, files, files->size, "modules and others");
}

static void add_ledger(const Builder *builder, const Residence *residence) {
  const Ledger *ledger = &residence->ledger;
  MemoryNode *top = memory_graph_child(builder->graph, builder->graph->root, "resident");
  for (LedgerRow row = 0; row < LEDGER_ROWS; row++) {
    if (!ledger->rows[row]) continue;
    MemoryNode *node = memory_graph_child(builder->graph, top, "%s", ledger_row_key(row));
    node->size = ledger->rows[row];
    MemoryNode *target = target_of_row(builder, row, node->size);
    if (target) memory_node_own(node, target, IMPORTANCE_OF_LEDGER);
    if (row == LEDGER_FILES && residence->program_file_bytes)
      split_files(builder, node, residence->program_file_bytes);
  }
}

static void add_allocator_mappings(const Builder *builder, bool scanned) {
  uint64_t bytes = 0;
  LiveIterator mappings = live_blocks(builder->state->live, LIVE_ALLOCATOR);
  for (const Block *mapping; (mapping = live_next(&mappings));)
    if (!(mapping->flags & BLOCK_NO_ACCESS)) bytes += mapping->size;
  if (!bytes) return;
  const char *name = scanned ? "not resident" : "free and overhead";
  memory_graph_fill(builder->graph, mappings_of(builder, "malloc"), bytes, name);
}

MemoryGraph *accounting_graph(const ProcessState *state, const Residence *residence,
                              size_t site_limit) {
  Builder builder = {.state = state, .graph = memory_graph_new()};
  builder.heaps = heap_nodes_new(builder.graph, state);
  add_blocks(&builder, site_limit);
  link_heaps(&builder);
  heap_nodes_finish(builder.heaps);
  if (residence) add_ledger(&builder, residence);
  add_allocator_mappings(&builder, residence != NULL);
  memory_graph_solve(builder.graph);
  return builder.graph;
}
