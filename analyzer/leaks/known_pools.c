#include "leaks/known_pools.h"

#include "code/packages.h"
#include "common/format/pymalloc.h"
#include "common/os/text.h"
#include "index/selection.h"
#include "leaks/linking.h"

#include <string.h>

/* A pool's own functions lie this near to the allocator. */
enum { MOST_POOL_FRAMES = 6 };
/* What is smaller is bookkeeping, which a pool has also when it is turned off. */
enum { LEAST_SLAB_BYTES = 100 };
enum { LARGE_ARENA_BYTES = 1 << 20 }; /* Python's, from 3.10. */

typedef struct {
  const char *name, *variable, *remedy;
  const char *module;   /* The start of the name of the module that has it. */
  const char *function; /* Part of the name of one that takes its memory. */
  const char *bypass;   /* Part of the name of the one that it calls when it is turned off. */
} KnownPool;

#define POOL(name, variable) name, variable, "Record it with " variable " in its environment."

static const KnownPool pools[] = {
    {POOL("GLib's slices", "G_SLICE=always-malloc"), "libglib-2.0.so", "g_slice_alloc", "g_malloc"},
    {POOL("libstdc++'s pool_allocator", "GLIBCXX_FORCE_NEW=1"), "libstdc++.so", "__pool_alloc_base",
     NULL},
    {POOL("libstdc++'s mt_allocator", "GLIBCXX_FORCE_NEW=1"), "libstdc++.so", "_M_reserve_block",
     NULL},
};

static const KnownPool pymalloc = {POOL("Python's arenas", "PYTHONMALLOC=malloc"), NULL, NULL,
                                   NULL};

/* The library may be linked into the program. */
static bool may_have(const KnownPool *pool, const Process *process, const Module *module) {
  return module && (g_str_has_prefix(module->name, pool->module) ||
                    g_str_equal(module->identity.path, process->image->header.executable));
}

static bool takes_memory_for(const KnownPool *pool, const Process *process, const Code *code,
                             StackId stack) {
  unsigned depth = 0;
  FOR_EACH_FRAME(id, code->stacks, stack) {
    const Frame *frame = code_frame(code, id);
    if (++depth > MOST_POOL_FRAMES || !may_have(pool, process, frame->module)) break;
    const char *function = module_symbols_function(frame->module->symbols, frame->offset) ?: "";
    if (pool->bypass && strstr(function, pool->bypass)) break;
    if (strstr(function, pool->function)) return true;
  }
  return false;
}

static bool is_python(const Module *module) { return module && module_is_python(module); }

static bool runs_python(const Process *process) {
  for (guint i = 0; i < process->modules->len; i++)
    if (is_python(g_array_index(process->modules, LoadedModule, i).module)) return true;
  return false;
}

/* Arenas are the program's own mappings only where the interpreter was not read.
 * Python's functions for this have no exported name. */
static bool is_python_arena(const Code *code, const Bin *bin, Amount live) {
  return is_python(allocating_module(code, bin->stack)) &&
         (live.bytes == live.blocks * PYMALLOC_SMALL_ARENA_BYTES ||
          live.bytes == live.blocks * LARGE_ARENA_BYTES);
}

static void doubt(Leaks *leaks, const Process *process, const KnownPool *pool, uint64_t bytes) {
  if (!bytes) return;
  evidence_doubt(&leaks->evidence, (Doubt){process, bytes, .remedy = pool->remedy},
                 "%s has %s in %s, where lost objects stay hidden without %s",
                 process_title(process).text, format_bytes(bytes).text, pool->name, pool->variable);
  warnings_add(leaks->analysis->warnings, "Objects in %s are not seen one by one. %s", pool->name,
               pool->remedy);
}

static void doubt_pools_on_malloc(Leaks *leaks, const Process *process, const Verdicts *verdicts) {
  for (const KnownPool *pool = pools; pool < pools + G_N_ELEMENTS(pools); pool++) {
    uint64_t bytes = 0;
    for (guint i = 0; i < verdicts->rows->len; i++) {
      const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
      if (row->amount.bytes >= row->amount.blocks * LEAST_SLAB_BYTES &&
          takes_memory_for(pool, process, leaks->analysis->code, row->bin.stack))
        bytes += row->amount.bytes;
    }
    doubt(leaks, process, pool, bytes);
  }
}

static void doubt_go_garbage(Leaks *leaks, const Process *process, const Verdicts *verdicts) {
  static const char remedy[] = "`heapledger growth` shows whether those blocks pile up.";
  uint64_t bytes = 0;
  for (guint i = 0; i < verdicts->rows->len; i++) {
    const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
    const Root *root = verdicts_root(verdicts, row);
    if (root && !row->rule && root_is_go_heap(leaks->analysis->code, root))
      bytes += row->amount.bytes;
  }
  if (bytes)
    evidence_doubt(&leaks->evidence, (Doubt){process, bytes, .remedy = remedy},
                   "%s holds %s from Go's heap, where a scan cannot tell garbage from live objects",
                   process_title(process).text, format_bytes(bytes).text);
}

/* No stack shows that slices are in use, but the file's name has the release times 100. */
static bool has_glib_with_slices(const Process *process) {
  enum { FIRST_WITHOUT = 7600 };
  for (guint i = 0; i < process->modules->len; i++) {
    const Module *module = g_array_index(process->modules, LoadedModule, i).module;
    const char *release = after_prefix(module->name, "libglib-2.0.so.0.");
    if (release && g_ascii_strtoull(release, NULL, 10) < FIRST_WITHOUT) return true;
  }
  return false;
}

static void doubt_old_objects(Leaks *leaks, const Process *process, const char *objects) {
  evidence_doubt(
      &leaks->evidence,
      (Doubt){process, .remedy = "For every verdict, start it with `heapledger record`."},
      "%s was already running, and its %s from before are not seen", process_title(process).text,
      objects);
}

static void doubt_unseen_objects(Leaks *leaks, const Process *process) {
  for (guint i = 0; i < process->gaps->len; i++) {
    const Notice *gap = &g_array_index(process->gaps, Notice, i);
    if (gap->kind == NOTICE_GAP && gap->code == GAP_PYTHON_OBJECTS)
      evidence_doubt(
          &leaks->evidence,
          (Doubt){process, ANY_AMOUNT,
                  .remedy = "Record it on an ordinary build of CPython, with its own allocator."},
          "%s has its Python objects in %s, where lost ones stay hidden",
          process_title(process).text, gap->text);
  }
}

void leaks_doubt_known_pools(Leaks *leaks, const Process *process, Point point,
                             const Verdicts *verdicts) {
  doubt_pools_on_malloc(leaks, process, verdicts);
  doubt_go_garbage(leaks, process, verdicts);
  doubt_unseen_objects(leaks, process);
  if (!filter_is_default(leaks->analysis->filter)) return;
  bool only_scanned = process_only_scanned(process);
  if (only_scanned && has_glib_with_slices(process))
    doubt_old_objects(leaks, process, "objects in GLib's slices");
  if (!runs_python(process)) return;
  if (only_scanned || (process_python(process) && process_joined_late(process)))
    doubt_old_objects(leaks, process, "Python objects");
  if (process->figures.totals[ON_MMAP].peak.amount.bytes < PYMALLOC_SMALL_ARENA_BYTES) return;
  g_autoptr(GArray) rows = index_bins_at(leaks->analysis, process, point);
  uint64_t bytes = 0;
  FOR_EACH_ROW(row, rows) {
    if (row->bin.heap == HEAP_MMAP &&
        is_python_arena(leaks->analysis->code, &row->bin, row->counts.live))
      bytes += row->counts.live.bytes;
  }
  doubt(leaks, process, &pymalloc, bytes);
}
