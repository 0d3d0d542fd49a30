#include "hooks/allocators.h"

#include "common/settings/settings.h"
#include "divert/diverted.h"
#include "divert/patch.h"
#include "divert/survey.h"
#include "events/owners.h"
#include "hooks/gates.h"
#include "host/dynamic.h"
#include "host/exports.h"
#include "host/host.h"
#include "host/loader.h"
#include "lifecycle/start.h"
#include "stack/modules.h"
#include "state/internal.h"
#include "stream/put.h"

#include <limits.h>

/* The modules that the program started with end here. None of them is ever unloaded. */
static const struct link_map *last_at_start;

static Span span_of(const struct link_map *module) {
  return loader_module_at((uintptr_t)module->l_ld).span;
}

/* ---- An allocator's library: references to it are rebound ----------------------------------- */

/* Aliases share one. */
static const void *gate_for(Diverted function) {
  const Diverted *known = diverted_at(function.address);
  return gates + (known ? (size_t)(known - diverted) : diverted_add(function)) * GATE_BYTES;
}

static bool is_unhooked_entry(const char *name, const ElfW(Sym) * symbol, EntryPoint *entry) {
  if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return false;
  /* The exported hooks stand for the standard names, but not for __libc_malloc and its like. */
  if (entry_point_named(name, FAMILY_LIBC, entry)) return name[0] == '_';
  return entry_point_named(name, FAMILIES_KNOWN, entry);
}

static const char *rebind_library(const struct link_map *module) {
  DynamicSymbols symbols = dynamic_symbols(module);
  const Allocator *allocator = diverted_add_allocator(
      (Allocator){.module = span_of(module),
                  .fills_module = true,
                  .visit_heap = (void *)dynamic_symbol(module, VISIT_HEAP_NAME)},
      MAX_DIVERSIONS);
  if (!allocator) return "it has too many allocators";

  static Redirection chosen[MAX_DIVERSIONS];
  size_t count = 0;
  for (ElfW(Sym) *symbol = symbols.first; symbol < symbols.end && count < MAX_DIVERSIONS;
       symbol++) {
    Diverted function = {.address = module->l_addr + symbol->st_value, .allocator = allocator};
    function.original = (void *)function.address;
    if (is_unhooked_entry(symbols.names + symbol->st_name, symbol, &function.entry))
      chosen[count++] = (Redirection){symbol, function.original, gate_for(function)};
  }
  return exports_divert_all(chosen, count)
             ? NULL
             : "the system does not let it change its table of symbols";
}

/* ---- An allocator in any other module: its code is patched ---------------------------------- */

/* It lasts until the next call. One thread at a time. */
static const char *path_of(const struct link_map *module) {
  static char path[PATH_MAX];
  Text text = TEXT_IN(path);
  if (module == _r_debug.r_map)
    modules_add_program_path(&text);
  else
    text_add_absolute(&text, module->l_name);
  return path;
}

static Text describe_miss(const char *path, Families families) {
  static char description[NAME_MAX + 2 * REFUSAL_BYTES];
  Text text = TEXT_IN(description);
  add_left_alone(&text, families, path);
  return text;
}

/* An exported hook has recorded the call already. */
static void forward_past_patches(void) {
#define SKIP_PATCH(name)                                                                           \
  if (diverted_at((uintptr_t)real.name)) real.name = diverted_at((uintptr_t)real.name)->original;
  FORWARDED_FUNCTIONS(SKIP_PATCH)
#undef SKIP_PATCH
}

static const char *ban_on_patching(void) {
  if (host.is_late) return "it was running already; start it with `heapledger record`";
  if (!settings_read_no_patch(environ ?: host.first_environment) || settings.no_patch)
    return "--no-patch was given, or a seccomp filter forbids a new process";
  return is_single_threaded() ? NULL : "its threads were running already";
}

static bool try_to_patch(const Carrier *carrier, Text *why) {
  const char *ban = ban_on_patching();
  if (ban) {
    text_add(why, ban);
    return false;
  }
  if (!patch_module(carrier, gates, why)) return false;
  forward_past_patches();
  return true;
}

/* Returns false if it has no allocator that we know of. */
static bool inspect(Carrier *carrier, bool has_malloc) {
  if (!has_malloc && !survey_suspects(carrier->handle, carrier->segments, carrier->segment_count))
    return false;
  carrier->path = path_of(carrier->handle);
  carrier->families = file_families(carrier->path) | (has_malloc ? FAMILY_LIBC : 0);
  return carrier->families != 0;
}

static Carrier carrier_of(const struct link_map *module) {
  LoadedModule loaded = loader_module_at((uintptr_t)module->l_ld);
  Segments segments = loaded.handle ? module_segments(&loaded) : (Segments){0};
  return (Carrier){.handle = module,
                   .segments = segments.first,
                   .segment_count = (size_t)(segments.end - segments.first)};
}

/* A sanitizer's runtime is called from inside its own start, and has to see every call. */
void allocators_divert_malloc(void) {
  const struct link_map *module = host.malloc_owner;
  Carrier carrier = carrier_of(module);
  if (survey_by_name(module) || dynamic_symbol(module, "__sanitizer_get_heap_size") ||
      !inspect(&carrier, true))
    return;
  Text why = describe_miss(carrier.path, carrier.families);
  if (!try_to_patch(&carrier, &why)) {
    diverted_add_miss(why.start);
    return;
  }
  host.obstacle = OBSTACLE_NONE;
  host.allocator_path = module->l_name;
}

static void divert_module(const struct link_map *module) {
  bool serves_malloc = span_has(host.allocator, (uintptr_t)module->l_ld);
  Carrier carrier = carrier_of(module);
  carrier.families = survey_by_name(module);
  bool is_built_in = !carrier.families && inspect(&carrier, false);
  if (!carrier.families && !serves_malloc) return;
  Text why = describe_miss(carrier.path ?: module->l_name, carrier.families);
  if (is_built_in && try_to_patch(&carrier, &why)) return;
  if (is_built_in && !serves_malloc) {
    diverted_add_miss(why.start);
    return;
  }
  why = describe_miss(module->l_name, carrier.families);
  const char *refusal = rebind_library(module);
  if (!refusal) return;
  text_add(&why, refusal);
  diverted_add_miss(why.start);
}

/* The compiler copies such an allocator into its callers, so no symbol stands for all its calls. */
static void note_rust_allocator(const struct link_map *program) {
  if (!survey_suspects_rust(program) || !file_is_rust(path_of(program))) return;
  Text why = describe_miss(path_of(program), FAMILY_RUST);
  text_add(&why, "it calls none of malloc, jemalloc, mimalloc and tcmalloc");
  diverted_add_miss(why.start);
}

void allocators_install(void) {
  for (const struct link_map *module = _r_debug.r_map; module && !host.obstacle;
       module = module->l_next) {
    if (module != host.malloc_owner) divert_module(module);
    if (!last_at_start && !diverted_allocator(0) && !diverted_miss(0)) note_rust_allocator(module);
    last_at_start = module;
  }
}

/* ---- Modules that are about to run their constructors --------------------------------------- */

static bool was_there_at_start(const struct link_map *module) {
  for (const struct link_map *early = last_at_start; early; early = early->l_prev)
    if (early == module) return true;
  return false;
}

/* The recording has said by now whose heap the process has. The loader's lock is held. */
static void note_late_allocator(const struct link_map *module) {
  Carrier carrier = carrier_of(module);
  /* The analyzer knows an allocator's library beside the C library's malloc by its name. */
  if ((survey_by_name(module) && !diverted_allocator(0)) || !inspect(&carrier, false)) return;
  Text why = describe_miss(carrier.path, carrier.families);
  text_add(&why, "it was loaded by dlopen; put it in LD_PRELOAD, after the recorder");
  record_gap(GAP_OWN_ALLOCATOR, why.start);
}

/* Every module calls this before its constructors, if it exists: it is gprof's. Those of libraries
 * run before ours, and a malloc that is built in would serve them without passing any hook. */
EXPORT void __gmon_start__(void) {         // NOLINT
  extern HIDDEN const char __ehdr_start[]; // NOLINT: the linker's, as _DYNAMIC is after the code.
  const char *caller = __builtin_return_address(0);
  if (caller >= __ehdr_start && caller < (const char *)_DYNAMIC) return;
  image_ensure_started();
  const struct link_map *module = this_process.recording ? module_at(caller) : NULL;
  if (!module || was_there_at_start(module)) return;
  internal_begin();
  note_late_allocator(module);
  internal_end();
}
