#include "leaks/linking.h"

#include "common/format/glibc.h"
#include "common/os/arithmetic.h"
#include "leaks/block_pointers.h"
#include "leaks/inner_pointers.h"
#include "leaks/intents.h"
#include "leaks/open_streams.h"
#include "leaks/python_heap.h"

enum {
  WORD_BYTES = sizeof(uint64_t),
  GRANULE_BYTES = 16,
  CLASSES_PER_DOUBLING_LOG2 = 2,
  LOOKAHEAD = 12,
};

typedef struct {
  Vector edges;
  uint64_t count;
  Vector places;        /* EdgePlace, if they are wanted. */
  uint64_t last_offset; /* Of the latest edge in its node. */
} EdgeList;

typedef struct {
  Linking *linking;
  bool glibc;
  uint32_t block;       /* The first whose usable bytes end above the latest source. */
  AddressRange range;   /* Of that block. */
  uint64_t usable_end;  /* Likewise. */
  uint64_t alive_until; /* No dead frame lies between the latest source and this. */
  EdgeList of_blocks, of_roots;
  GArray *root_firsts; /* uint32_t */
  const OpenStreams *streams;
  const GArray *root_regions; /* AddressRange */
  GArray *ignored;            /* uint32_t: blocks that ROOT_IGNORED holds. */
  PythonHeap *python;         /* Or NULL. */
  InnerPointers inner;
} Linker;

/* A program may use all that malloc_usable_size() reports. glibc adds a remainder that is too small
 * for a chunk; other allocators round up to a quarter of a power of two. */
static uint64_t usable_end(const Linker *linker) {
  uint32_t block = linker->block;
  const AddressRange *range = &linker->range;
  if (block == linker->linking->index->count) return UINT64_MAX;
  uint64_t size = range->end - range->start;
  if (linker->python && block_is_object(block_index_at(linker->linking->index, block)))
    return range->end;
  uint64_t room = block_index_start(linker->linking->index, block + 1) - range->start;
  if (linker->glibc) {
    uint64_t chunk = glibc_chunk_bytes(size);
    if (room < chunk + GLIBC_SMALLEST_CHUNK) chunk = room;
    return MAX(range->start + chunk - WORD_BYTES, range->end);
  }
  uint64_t step = (UINT64_C(1) << g_bit_storage(size - 1)) >> (CLASSES_PER_DOUBLING_LOG2 + 1);
  /* From 5.3.1 jemalloc rounds a large block only to a page, and may put freed memory next. */
  const ProcessState *state = linker->linking->state;
  if (!(state->figures.traits & USES_SLACK))
    step = MIN(step, state->process->image->header.page_size);
  return range->start + MIN(round_up(size, MAX(step, GRANULE_BYTES)), room);
}

static inline void add_edge(EdgeList *list, Edge edge) {
  *VECTOR_AT(&list->edges, Edge, list->count++) = edge;
}

/* For the edge that was added last. */
static inline void add_place(const Linker *linker, EdgeList *list, uint64_t offset,
                             uint64_t target_offset) {
  if (!linker->linking->places) return;
  *VECTOR_AT(&list->places, EdgePlace, list->count - 1) =
      edge_place(offset - list->last_offset, target_offset);
  list->last_offset = offset;
}

/* A pool hands out the inside of its backing block, so any pointer there holds it. */
static inline bool is_interior(Linker *linker, uint32_t target, uint64_t address) {
  const Block *block = block_index_at(linker->linking->index, target);
  return address != block->address && !(block->flags & BLOCK_BACKING) &&
         !(linker->python && python_heap_holds_firmly(linker->python, target, address)) &&
         !has_known_form(&linker->inner, target, address - block->address);
}

static void note_loop(Linker *linker, Pointer pointer) {
  EdgePlaces *places = linker->linking->places;
  uint64_t offset = pointer.source - linker->range.start;
  if (places && pointer.target == linker->range.start && offset <= UINT32_MAX)
    *VECTOR_AT(&places->loops, Loop, places->loop_count++) =
        (Loop){linker->block, (uint32_t)offset};
}

static bool is_link_of_streams(const Linker *linker, Pointer pointer, uint32_t target) {
  return is_open_stream(linker->streams, linker->block) &&
         is_open_stream(linker->streams, target) &&
         pointer.source - linker->range.start != GLIBC_FILE_COOKIE_OFFSET;
}

static void link_from_block(Linker *linker, Pointer pointer, uint32_t target, bool is_to_start) {
  if (linker->python && !python_heap_count(linker->python, pointer, linker->block, target)) return;
  if (target == linker->block) note_loop(linker, pointer);
  if (target == linker->block || is_link_of_streams(linker, pointer, target)) return;
  if (linker->root_regions->len && ranges_find(linker->root_regions, pointer.source, NULL))
    g_array_append_val(linker->ignored, target);
  bool past_request = pointer.source + WORD_BYTES > linker->range.end;
  if (past_request && linker->glibc && !(linker->linking->state->figures.traits & USES_SLACK))
    return;
  bool is_weak = past_request || (!is_to_start && is_interior(linker, target, pointer.target));
  add_edge(&linker->of_blocks, edge_to(target, is_weak));
  add_place(linker, &linker->of_blocks, pointer.source - linker->range.start,
            is_to_start ? 0 : pointer.target - block_index_start(linker->linking->index, target));
}

/* Of several pointers to one block, the first counts. */
static void note_offset(Linker *linker, uint32_t offset, Node target) {
  guint root = linker->root_firsts->len - 1;
  if (linker->of_roots.count - g_array_index(linker->root_firsts, uint32_t, root) > MOST_FIELDS)
    return;
  GHashTable *offsets = linker->linking->offsets;
  if (!g_hash_table_contains(offsets, offset_key(root, target)))
    g_hash_table_insert(offsets, offset_key(root, target), GUINT_TO_POINTER(offset));
}

static void add_root_edge(Linker *linker, const Root *root, Edge edge, uint64_t target_offset) {
  GArray *roots = linker->linking->roots;
  if (!roots->len || !same_root(&g_array_index(roots, Root, roots->len - 1), root)) {
    uint32_t first = (uint32_t)linker->of_roots.count;
    g_array_append_val(roots, *root);
    g_array_index(roots, Root, roots->len - 1).offset = 0;
    g_array_append_val(linker->root_firsts, first);
    linker->of_roots.last_offset = 0;
  }
  if (root->kind == ROOT_GLOBAL) note_offset(linker, root->offset, edge_target(edge));
  add_edge(&linker->of_roots, edge);
  add_place(linker, &linker->of_roots, root->offset, target_offset);
}

/* glibc's main arena points at free chunks' headers, which overlap the end of the block before. */
static bool is_arena_pointer(const Linker *linker, const Root *root, AddressRange block,
                             uint64_t address) {
  return linker->glibc && root->kind == ROOT_GLOBAL && root->module->runtime &&
         address - block.start == glibc_chunk_bytes(block.end - block.start) - GRANULE_BYTES;
}

/* The loader aligns some of its tables by hand. With no stack, only their holder tells them. */
static bool is_aligned_by_loader(const Root *root, const Block *block) {
  return root->kind == ROOT_GLOBAL && root->module->loader && block_was_found(block);
}

static void note_trace(Linking *linking, uint32_t target) {
  if (linking->traced) linking->traced[target] = true;
}

static void link_from_outside(Linker *linker, Pointer pointer, uint32_t target) {
  Linking *linking = linker->linking;
  const Root *root = root_map_find(linking->root_map, pointer);
  if (root->kind == ROOT_NONE) {
    note_trace(linking, target);
    return;
  }
  if (linking->maybe_held && is_of_unknown_origin(root)) {
    linking->maybe_held[target] = true;
    return;
  }
  if (is_open_stream(linker->streams, target) && root->kind == ROOT_GLOBAL && root->module->runtime)
    return;
  bool interior = is_interior(linker, target, pointer.target) &&
                  !is_aligned_by_loader(root, block_index_at(linking->index, target));
  AddressRange block = block_index_range(linking->index, target);
  if (!is_arena_pointer(linker, root, block, pointer.target))
    add_root_edge(linker, root, edge_to(target, interior), pointer.target - block.start);
}

static inline void enter_block(Linker *linker, uint32_t block) {
  const BlockIndex *index = linker->linking->index;
  if (index->count - block > LOOKAHEAD)
    __builtin_prefetch(block_index_at(index, block + LOOKAHEAD));
  linker->block = block;
  linker->of_blocks.last_offset = 0;
  linker->range = block_index_range(index, block);
  linker->usable_end = usable_end(linker);
  packed_array_append(&linker->linking->graph.first_edge, (uint32_t)linker->of_blocks.count);
}

static inline void pass_blocks_below(Linker *linker, uint64_t address) {
  while (linker->usable_end <= address && linker->block < linker->linking->index->count)
    enter_block(linker, linker->block + 1);
}

static inline bool is_in_dead_frame(Linker *linker, uint64_t address) {
  if (address < linker->alive_until) return false;
  uint64_t until = UINT64_MAX;
  if (ranges_find(linker->linking->layout->dead_frames, address, &until)) return true;
  linker->alive_until = until;
  return false;
}

static inline void link_pointer(Linker *linker, const BlockPointer *found) {
  uint64_t source = found->pointer.source;
  pass_blocks_below(linker, source);
  const Root *global = linker->python ? python_heap_global(linker->python, source) : NULL;
  if (global)
    add_root_edge(linker, global, edge_to(found->target, false), 0);
  else if (is_in_dead_frame(linker, source))
    note_trace(linker->linking, found->target);
  else if (source >= linker->range.start)
    link_from_block(linker, found->pointer, found->target, found->is_to_start);
  else
    link_from_outside(linker, found->pointer, found->target);
}

static void link_pointers(void *linker, const BlockPointer *pointers, size_t count) {
  for (size_t i = 0; i < count; i++) link_pointer(linker, &pointers[i]);
}

static void link_word(Linker *linker, const Root *root, uint64_t value, bool holds_firmly) {
  const BlockIndex *index = linker->linking->index;
  uint32_t target = block_index_find(index, value);
  if (target == NO_BLOCK) return;
  add_root_edge(linker, root, edge_to(target, !holds_firmly && is_interior(linker, target, value)),
                0);
}

static void link_words(Linker *linker, const Root *root, const GArray *words) {
  for (guint i = 0; i < words->len; i++)
    link_word(linker, root, g_array_index(words, uint64_t, i), false);
}

/* A thread may run on a block, as a coroutine does. */
static void link_registers(Linker *linker, const ScanThread *thread) {
  Root root = {.kind = ROOT_REGISTERS,
               .tid = thread->tid,
               .name = analysis_intern_name(linker->linking->state->analysis, thread->name)};
  link_word(linker, &root, thread->lowest_live, true);
  link_word(linker, &root, thread->thread_pointer, true);
  link_words(linker, &root, thread->registers);
}

const Module *allocating_module(const Code *code, StackId stack) {
  StackWalk walk = stack_walk(code->stacks, stack);
  FrameId innermost = 0;
  return stack_next(&walk, &innermost) ? code_frame(code, innermost)->module : NULL;
}

/* gperftools makes a default extension as it starts, and drops it for the real one. */
static bool is_allocators_own(const ProcessState *state, const Frame *frame) {
  const Module *module = frame->module;
  bool may_be = module->allocator ||
                (!module->runtime &&
                 g_str_equal(module->identity.path, state->process->image->header.allocator));
  return may_be && g_str_has_prefix(frame_function(frame) ?: "", "MallocExtension::Register(");
}

/* What holds the blocks of a stack whatever points at them, or ROOT_NONE. */
static RootKind find_keeper(const ProcessState *state, StackId stack) {
  const Code *code = state->analysis->code;
  StackWalk walk = stack_walk(code->stacks, stack);
  FrameId innermost = 0;
  if (!stack_next(&walk, &innermost) || !code_frame(code, innermost)->module) return ROOT_NONE;
  const Frame *frame = code_frame(code, innermost);
  if (frame->module->loader) return ROOT_LOADER;
  return is_allocators_own(state, frame) ? ROOT_ALLOCATOR : ROOT_NONE;
}

/* The loader holds thread vectors by interior pointers, some from stacks that are cached. */
static void link_kept_blocks(Linker *linker) {
  const ProcessState *state = linker->linking->state;
  const BlockIndex *index = linker->linking->index;
  const GArray *vectors = linker->linking->layout->thread_vectors;
  for (guint i = 0; i < vectors->len; i++)
    link_word(linker, &(Root){.kind = ROOT_LOADER}, g_array_index(vectors, uint64_t, i), true);
  g_auto(Vector) keepers = {0}; /* By StackId: one more than a RootKind, or 0. */
  for (uint32_t i = 0; i < index->count; i++) {
    StackId stack = state_bin(state, block_index_at(index, i))->stack;
    uint8_t *keeper = VECTOR_AT(&keepers, uint8_t, stack);
    if (!*keeper) *keeper = (uint8_t)(find_keeper(state, stack) + 1);
    if (*keeper != ROOT_NONE + 1)
      add_root_edge(linker, &(Root){.kind = *keeper - 1}, edge_to(i, false), 0);
  }
}

static void link_places(Linker *linker, RootKind kind, const GArray *places) {
  for (guint i = 0; i < places->len; i++)
    add_root_edge(linker, &(Root){.kind = kind}, edge_to(g_array_index(places, uint32_t, i), false),
                  0);
}

static void join_places(Linker *linker) {
  EdgeList *blocks = &linker->of_blocks, *roots = &linker->of_roots;
  vector_reserve(&blocks->places, blocks->count + roots->count + 1, sizeof(EdgePlace));
  for (uint64_t i = 0; i < roots->count; i++)
    ((EdgePlace *)blocks->places.items)[blocks->count + i] = ((EdgePlace *)roots->places.items)[i];
  linker->linking->places->places = blocks->places;
  blocks->places = (Vector){0};
}

/* For the edges that were added to the whole graph. */
static void add_blank_places(Linking *linking) {
  const PointerGraph *graph = &linking->graph;
  size_t edges = packed_array_get(&graph->first_edge, graph->node_count);
  vector_reserve(&linking->places->places, edges + 1, sizeof(EdgePlace));
}

static void join_lists(Linker *linker) {
  PointerGraph *graph = &linker->linking->graph;
  uint32_t block_edges = (uint32_t)linker->of_blocks.count;
  guint roots = linker->root_firsts->len;
  graph->node_count = graph->block_count + roots;
  for (guint i = 1; i <= roots; i++)
    packed_array_append(&graph->first_edge,
                        block_edges + (i < roots ? g_array_index(linker->root_firsts, uint32_t, i)
                                                 : (uint32_t)linker->of_roots.count));
  packed_array_finish(&graph->first_edge);
  for (uint64_t i = 0; i < linker->of_roots.count; i++)
    add_edge(&linker->of_blocks, ((const Edge *)linker->of_roots.edges.items)[i]);
  vector_reserve(&linker->of_blocks.edges, linker->of_blocks.count + 1, sizeof(Edge));
  graph->edges = linker->of_blocks.edges;
  linker->of_blocks.edges = (Vector){0};
}

bool link_blocks(Linking *linking, const ScanInfo *info) {
  const Image *image = linking->state->process->image;
  g_autoptr(GArray) root_firsts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  g_auto(OpenStreams) streams = open_streams_find(linking->state, linking->layout, linking->index);
  g_autoptr(GArray) root_regions = intents_root_regions(linking->state);
  g_autoptr(GArray) ignored = intents_ignored_blocks(linking->state, linking->index);
  g_autoptr(PythonHeap) python = python_heap_new(linking->state, linking->index, info);
  Linker linker = {linking,
                   image->header.flags & PROCESS_GLIBC_MALLOC,
                   .root_firsts = root_firsts,
                   .streams = &streams,
                   .root_regions = root_regions,
                   .ignored = ignored,
                   .python = python,
                   .inner = {linking->state, linking->index, .classes = linking->classes}};
  linking->roots = g_array_new(FALSE, FALSE, sizeof(Root));
  linking->offsets = g_hash_table_new(NULL, NULL);
  linking->graph = (PointerGraph){.block_count = linking->index->count};
  enter_block(&linker, 0);

  bool whole = block_pointers_visit(image, info, linking->index, linking->predates_fork,
                                    link_pointers, &linker);
  pass_blocks_below(&linker, UINT64_MAX);
  for (guint i = 0; i < linking->layout->threads->len; i++)
    link_registers(&linker, &g_array_index(linking->layout->threads, ScanThread, i));
  link_words(&linker, &(Root){.kind = ROOT_EPOLL}, linking->layout->epoll_pointers);
  link_kept_blocks(&linker);
  link_places(&linker, ROOT_STREAMS, streams.spared);
  link_places(&linker, ROOT_IGNORED, ignored);
  whole = whole && (uint64_t)linking->index->count + root_firsts->len <= MAX_NODES &&
          linker.of_blocks.count + linker.of_roots.count <= UINT32_MAX;
  if (whole && linking->places) join_places(&linker);
  if (whole) join_lists(&linker);
  if (whole && python) python_heap_add_root(python, &linking->graph, linking->roots);
  if (whole && linking->places) add_blank_places(linking);
  inner_pointers_clear(&linker.inner);
  vector_clear(&linker.of_blocks.places);
  vector_clear(&linker.of_roots.places);
  vector_clear(&linker.of_blocks.edges);
  vector_clear(&linker.of_roots.edges);
  return whole;
}
