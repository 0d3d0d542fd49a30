#include "leaks/roots.h"

#include "base/text.h"
#include "pages/footprint.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  AddressRange range;
  Root root;
  uint64_t bias; /* Of a module. */
} RootRange;

/* Where they overlap, the earlier layer decides. */
typedef enum {
  LAYER_STACKS,
  LAYER_ALLOCATOR,
  LAYER_MODULES,
  LAYER_MAPPED,
  LAYER_ARENAS,
  LAYER_ALL,
  LAYER_COUNT
} Layer;

struct RootMap {
  Analysis *analysis;
  const Process *process;
  bool name_globals;
  GArray *layers[LAYER_COUNT]; /* RootRange */
  RootRange current;           /* Cut to where nothing else overlaps it. */
  Root variable;
};

static const Root no_root = {.kind = ROOT_NONE};

static void add_range(RootMap *map, Layer layer, uint64_t start, uint64_t end, Root root) {
  RootRange place = {.range = {start, end}, .root = root};
  place.root.address = start;
  if (start < end) g_array_append_val(map->layers[layer], place);
}

/* A thread with a `stack_start` has its dead frames listed, and may have live ones below them. */
static uint64_t lowest_live_address(const ScanStack *stack) {
  if (stack->thread && stack->thread->stack_start) return stack->range.start;
  if (stack->thread) return stack->thread->lowest_live;
  if (stack->use == STACK_JOINED) return stack->range.end;
  return stack->use == STACK_IDLE ? stack->descriptor : stack->range.start;
}

static void add_stack(RootMap *map, const ScanStack *stack) {
  Root root = {.kind = ROOT_STACK, .tid = stack->tid};
  if (stack->thread) root.name = analysis_intern_name(map->analysis, stack->thread->name);
  uint64_t live = lowest_live_address(stack);
  add_range(map, LAYER_STACKS, stack->range.start, live, no_root);
  add_range(map, LAYER_STACKS, live, stack->range.end, root);
}

/* jemalloc and the like point from their globals at the starts of their spans, where blocks lie. */
static bool is_only_an_allocator(const Process *process, const Module *module) {
  const ImageHeader *header = &process->image->header;
  return !module->runtime && strcmp(module->identity.path, header->allocator) == 0 &&
         g_str_has_prefix(module->name, "lib") &&
         (strstr(module->name, "jemalloc") || strstr(module->name, "mimalloc") ||
          strstr(module->name, "tcmalloc"));
}

/* The list has modules that were unloaded, or loaded after the scan. */
static bool was_loaded(const ScanLayout *layout, const LoadedModule *loaded) {
  const ScanMapping *first = ranges_find(layout->mappings, loaded->start, NULL);
  return first && first->flags & MAPPING_FILE && first->file_offset == 0 &&
         loaded->start - first->range.start < SCAN_PAGE_BYTES && loaded->start < loaded->end;
}

static void add_modules(RootMap *map, const ScanLayout *layout) {
  GArray *ranges = map->layers[LAYER_MODULES];
  for (guint i = map->process->modules->len; i-- > 0;) {
    const LoadedModule *loaded = &g_array_index(map->process->modules, LoadedModule, i);
    uint64_t free_until = UINT64_MAX;
    if (!was_loaded(layout, loaded) || ranges_find(ranges, loaded->start, &free_until)) continue;
    RootRange place = {{loaded->start, MIN(loaded->end, free_until)},
                       {.kind = ROOT_GLOBAL, .address = loaded->start, .module = loaded->module},
                       loaded->bias};
    if (is_only_an_allocator(map->process, loaded->module)) place.root = no_root;
    g_array_insert_val(ranges, ranges_first_above(ranges, loaded->start), place);
  }
}

static void add_allocator_data(RootMap *map) {
  const GArray *data = map->process->allocator_data;
  for (guint i = 0; i < data->len; i++) {
    AddressRange range = g_array_index(data, AddressRange, i);
    add_range(map, LAYER_ALLOCATOR, range.start, range.end, no_root);
  }
  ranges_sort(map->layers[LAYER_ALLOCATOR]);
}

/* An allocator may map its memory from a constructor, where that looks like the program's doing. */
static void add_mapped(RootMap *map, const Live *live, const BlockIndex *index) {
  LiveIterator blocks = live_blocks(live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    if (block->heap != HEAP_MMAP) continue;
    uint64_t end = block->address + block->size;
    bool has_blocks =
        block_index_start(index, block_index_first_above(index, block->address)) < end &&
        !uses_glibc(map->process);
    Root root = {.kind = ROOT_MAPPING, .stack = live_bin(live, block->bin)->stack};
    add_range(map, LAYER_MAPPED, block->address, end, has_blocks ? no_root : root);
  }
  blocks = live_blocks(live, LIVE_ALLOCATOR);
  for (const Block *block; (block = live_next(&blocks));)
    add_range(map, LAYER_MAPPED, block->address, block->address + block->size, no_root);
  ranges_sort(map->layers[LAYER_MAPPED]);
}

/* The first thread's variables are not on its stack, but in a mapping of the loader's. */
static uint32_t thread_with_storage_in(const Process *process, const ScanLayout *layout,
                                       const ScanMapping *mapping) {
  for (guint i = 0; !*mapping->name && i < layout->threads->len; i++) {
    const ScanThread *thread = &g_array_index(layout->threads, ScanThread, i);
    if (thread->tid == process->pid)
      return address_in(mapping->range, thread->thread_pointer) ? thread->tid : 0;
  }
  return 0;
}

/* No event tells of an sbrk() from before the recording, as for a static program's TLS. */
static void add_old_break(RootMap *map, const ScanLayout *layout, const ScanMapping *mapping) {
  Root root = {.kind = ROOT_MAPPING, .name = analysis_intern_name(map->analysis, mapping->name)};
  AddressRange all = mapping->range;
  uint64_t start = CLAMP(layout->main_heap.start, all.start, all.end);
  uint64_t end = CLAMP(layout->main_heap.end, start, all.end);
  add_range(map, LAYER_ALL, all.start, start, root);
  add_range(map, LAYER_ALL, start, end, no_root);
  add_range(map, LAYER_ALL, end, all.end, root);
}

static void add_mapping(RootMap *map, const ScanLayout *layout, const ScanMapping *mapping) {
  Root root = {.kind = ROOT_MAPPING, .tid = thread_with_storage_in(map->process, layout, mapping)};
  bool is_break = strcmp(mapping->name, "[heap]") == 0 && may_use_glibc(map->process);
  if (is_break && process_joined_late(map->process) && layout->main_heap.start) {
    add_old_break(map, layout, mapping);
    return;
  }
  if (is_break)
    root = no_root;
  else if (*mapping->name)
    root.name = analysis_intern_name(map->analysis, mapping->name);
  add_range(map, LAYER_ALL, mapping->range.start, mapping->range.end, root);
}

static void add_arena_heaps(RootMap *map, const ScanLayout *layout) {
  for (guint i = 0; i < layout->arena_heaps->len; i++) {
    AddressRange heap = g_array_index(layout->arena_heaps, AddressRange, i);
    add_range(map, LAYER_ARENAS, heap.start, heap.end, no_root);
  }
}

RootMap *root_map_new(const ProcessState *state, const ScanLayout *layout, const BlockIndex *index,
                      bool name_globals) {
  RootMap *map = g_new(RootMap, 1);
  *map = (RootMap){
      .analysis = state->analysis, .process = state->process, .name_globals = name_globals};
  for (Layer layer = 0; layer < LAYER_COUNT; layer++)
    map->layers[layer] = g_array_new(FALSE, FALSE, sizeof(RootRange));
  for (guint i = 0; i < layout->stacks->len; i++)
    add_stack(map, &g_array_index(layout->stacks, ScanStack, i));
  add_allocator_data(map);
  add_modules(map, layout);
  add_mapped(map, state->live, index);
  if (may_use_glibc(state->process)) add_arena_heaps(map, layout);
  for (guint i = 0; i < layout->mappings->len; i++)
    add_mapping(map, layout, &g_array_index(layout->mappings, ScanMapping, i));
  return map;
}

void root_map_free(RootMap *map) {
  for (Layer layer = 0; layer < LAYER_COUNT; layer++) g_array_unref(map->layers[layer]);
  g_free(map);
}

static void move_to(RootMap *map, uint64_t address) {
  uint64_t until = UINT64_MAX;
  const RootRange *place = NULL;
  for (Layer layer = 0; layer < LAYER_COUNT && !place; layer++)
    place = ranges_find(map->layers[layer], address, &until);
  map->current = place ? *place : (RootRange){.root = {.kind = ROOT_MAPPING, .address = address}};
  map->current.range = (AddressRange){address, until};
}

static const Root *find_variable(RootMap *map, uint64_t address) {
  uint64_t within = 0;
  map->variable = map->current.root;
  map->variable.name =
      module_symbols_variable(map->variable.module->symbols, address - map->current.bias, &within);
  if (map->variable.name) map->variable.address = address - within;
  map->variable.offset = (uint32_t)(map->variable.name ? within : address - map->current.bias);
  return &map->variable;
}

const Root *root_map_find(RootMap *map, Pointer pointer) {
  if (!address_in(map->current.range, pointer.source)) move_to(map, pointer.source);
  bool named = map->current.root.kind == ROOT_GLOBAL && map->name_globals;
  return named ? find_variable(map, pointer.source) : &map->current.root;
}

const Module *root_map_module(RootMap *map, uint64_t address, uint64_t *offset) {
  const RootRange *place = ranges_find(map->layers[LAYER_MODULES], address, NULL);
  if (place) *offset = address - place->bias;
  return place ? place->root.module : NULL;
}

bool root_map_is_root(RootMap *map, uint64_t address) {
  move_to(map, address);
  return map->current.root.kind != ROOT_NONE;
}

const char *root_kind_name(RootKind kind) {
  static const char *const names[] = {
      "global",         "stack",     "registers", "mapping",       "epoll",
      "loader",         "streams",   "ignored",   "python_global", "python_garbage",
      "python_remains", "allocator", "none"};
  return names[kind];
}

static char *describe_thread(const char *part, const Root *root) {
  if (!root->tid) return g_strdup("the argument or result of a thread that has ended");
  if (!root->name) return g_strdup_printf("the %s of thread %" PRIu32, part, root->tid);
  return g_strdup_printf("the %s of thread %" PRIu32 " (%s)", part, root->tid, root->name);
}

bool root_is_go_heap(const Code *code, const Root *root) {
  if (root->kind != ROOT_MAPPING) return false;
  unsigned depth = 0;
  FOR_EACH_FRAME(id, code->stacks, root->stack)
    if (++depth == 2)
      return g_str_has_prefix(frame_function(code_frame(code, id)) ?: "", "runtime.callCgoMmap");
  return false;
}

static char *describe_mapping(Analysis *analysis, const Root *root) {
  if (root_is_go_heap(analysis->code, root)) return g_strdup("Go's heap");
  CallWalk calls = call_walk(analysis->code, root->stack);
  Call call;
  if (call_next(&calls, &call)) {
    g_autofree char *name = code_call_name(call.frame, call.source);
    g_autofree char *function = text_short_function(name);
    return g_strdup_printf("memory mapped by %s", function);
  }
  if (root->tid) return describe_thread("thread-local storage", root);
  if (root->name) return g_strdup_printf("a mapping of %s", text_base_name(root->name));
  return g_strdup_printf("the mapping at %#" PRIx64, root->address);
}

char *root_describe(Analysis *analysis, const Root *root) {
  switch (root->kind) {
  case ROOT_GLOBAL:
    return root->name ? g_strdup_printf("the global `%s` in %s", root->name, root->module->name)
                      : g_strdup_printf("the globals of %s", root->module->name);
  case ROOT_STACK: return describe_thread("stack", root);
  case ROOT_REGISTERS: return describe_thread("registers", root);
  case ROOT_MAPPING: return describe_mapping(analysis, root);
  case ROOT_STREAMS: return g_strdup("the C library's list of open streams");
  case ROOT_IGNORED: return g_strdup("what the program told LeakSanitizer to keep");
  case ROOT_PYTHON_GLOBAL: return g_strdup_printf("the Python global `%s`", root->name ?: "");
  case ROOT_PYTHON_GARBAGE: return g_strdup("cycles that Python has yet to collect");
  case ROOT_PYTHON_REMAINS: return g_strdup("a Python interpreter that has shut down");
  case ROOT_ALLOCATOR: return g_strdup("the allocator, which made it for itself");
  case ROOT_EPOLL: return g_strdup("an epoll set");
  default: return g_strdup("the dynamic loader");
  }
}

static char *start_of_path(Analysis *analysis, const Root *root) {
  if (root->offset)
    return g_strdup_printf("%s+%#" PRIx32, root->name ?: root->module->name, root->offset);
  bool is_variable = root->kind == ROOT_GLOBAL || root->kind == ROOT_PYTHON_GLOBAL;
  return is_variable && root->name ? g_strdup(root->name) : root_describe(analysis, root);
}

char *root_path(Analysis *analysis, const Root *root) {
  g_autofree char *start = start_of_path(analysis, root);
  return g_strconcat(start, root->path, NULL);
}
