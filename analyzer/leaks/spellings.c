#include "leaks/spellings.h"

#include "base/text.h"
#include "symbols/names.h"

#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name, *inner;
} allocators[] = {
    {"malloc", NULL},
    {"calloc", NULL},
    {"realloc", "malloc"},
    {"reallocarray", "realloc"},
    {"memalign", NULL},
    {"posix_memalign", "memalign"},
    {"aligned_alloc", "memalign"},
    {"valloc", "memalign"},
    {"pvalloc", NULL},
    {"mmap", NULL},
    {"mmap64", NULL},
    {"_Znwm", NULL},
    {"_Znam", NULL},
    {"_ZnwmRKSt9nothrow_t", NULL},
    {"_ZnamRKSt9nothrow_t", NULL},
    {"_ZnwmSt11align_val_t", NULL},
    {"_ZnamSt11align_val_t", NULL},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", NULL},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", NULL},
};
enum { ALLOCATOR_COUNT = G_N_ELEMENTS(allocators) };

struct Speller {
  Code *code;
  GPtrArray *all;        /* Spelling *: those of `allocators`, one for any of them, and the rest. */
  GHashTable *by_frame;  /* GPtrArray * */
  GHashTable *real_path; /* By Module *. */
};

static void spelling_free(void *element) {
  Spelling *spelling = element;
  g_ptr_array_unref(spelling->lsan_names);
  g_ptr_array_unref(spelling->valgrind_names);
  g_free(spelling);
}

static Spelling *add_spelling(Speller *speller) {
  Spelling *spelling = g_new(Spelling, 1);
  *spelling = (Spelling){speller->all->len, .lsan_names = g_ptr_array_new_with_free_func(g_free),
                         .valgrind_names = g_ptr_array_new_with_free_func(g_free)};
  g_ptr_array_add(speller->all, spelling);
  return spelling;
}

static void add_symbol(Spelling *spelling, const char *prefix, const char *symbol) {
  char *name = g_strdup_printf("%s%.*s", prefix, (int)strcspn(symbol, "@"), symbol);
  g_ptr_array_add(spelling->lsan_names, name_demangle_whole(name) ?: g_strdup(name));
  g_ptr_array_add(spelling->valgrind_names, name);
}

/* The sanitizers' own versions of the C library's functions. */
static void add_interceptor(Spelling *spelling, const char *function) {
  g_ptr_array_add(spelling->lsan_names, g_strconcat("__interceptor_", function, NULL));
}

static void add_allocator(Spelling *spelling, const char *name) {
  spelling->is_allocator = spelling->has_symbol = true;
  add_symbol(spelling, "", name);
  if (*name != '_') add_interceptor(spelling, name);
}

Speller *speller_new(Code *code) {
  Speller *speller = g_new(Speller, 1);
  *speller = (Speller){code, g_ptr_array_new_with_free_func(spelling_free),
                       g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                       g_hash_table_new_full(NULL, NULL, NULL, free)};
  for (size_t i = 0; i < ALLOCATOR_COUNT; i++)
    add_allocator(add_spelling(speller), allocators[i].name);
  Spelling *any = add_spelling(speller);
  for (size_t i = 0; i < ALLOCATOR_COUNT; i++) add_allocator(any, allocators[i].name);
  return speller;
}

void speller_free(Speller *speller) {
  g_ptr_array_unref(speller->all);
  g_hash_table_unref(speller->by_frame);
  g_hash_table_unref(speller->real_path);
  g_free(speller);
}

static const char *real_path(Speller *speller, const Module *module) {
  if (!g_hash_table_contains(speller->real_path, module))
    g_hash_table_insert(speller->real_path, (void *)module, realpath(module->identity.path, NULL));
  return g_hash_table_lookup(speller->real_path, module);
}

/* glibc's inner aliases are only in its debug file, which the rule's author may have had. */
static void add_runtime_aliases(Spelling *spelling, const char *function) {
  static const char *const prefixes[] = {"__", "__GI_", "__GI___"};
  for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) add_symbol(spelling, prefixes[i], function);
  add_interceptor(spelling, function);
}

/* valgrind's kernel and CPU lack some features, so the C library takes other paths under it. */
static void add_valgrind_names(Spelling *spelling, const char *function) {
  static const struct {
    const char *prefix, *name;
  } others[] = {{"__libc_start_", "(below main)"},
                {"clone3", "clone"},
                {"__clone3", "clone"},
                {"_dl_runtime_resolve_", "_dl_runtime_resolve_xsave"}};
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    if (g_str_has_prefix(function, others[i].prefix))
      g_ptr_array_add(spelling->valgrind_names, g_strdup(others[i].name));
}

static void add_symbols(Spelling *spelling, const Frame *frame) {
  g_autoptr(GPtrArray) aliases = g_ptr_array_new();
  module_symbols_aliases(frame->module->symbols, frame->offset, aliases);
  for (guint i = 0; i < aliases->len; i++) add_symbol(spelling, "", aliases->pdata[i]);
  spelling->has_symbol = aliases->len > 0;
  const char *function = spelling->source.function;
  if (!function || !frame->module->runtime || frame->module->cxx_runtime) return;
  add_runtime_aliases(spelling, function);
  add_valgrind_names(spelling, function);
}

/* valgrind names an inlined call as DWARF does: without its scopes and parameters. */
static char *unqualified(const char *function) {
  g_autofree char *name = text_short_function(function);
  const char *scope_end = g_strrstr(name, "::");
  const char *own = scope_end ? scope_end + strlen("::") : name;
  return g_strndup(own, strlen(own) - (g_str_has_suffix(own, "<>") ? strlen("<>") : 0));
}

static Spelling *spell_call(Speller *speller, const Frame *frame, SourceFrame source,
                            bool inlined) {
  Spelling *spelling = add_spelling(speller);
  spelling->is_gap = frame->kind == FRAME_IS_GAP;
  if (!frame_is_marker(frame)) spelling->source = source;
  if (frame->module) {
    spelling->module = frame->module->identity.path;
    spelling->real_module = real_path(speller, frame->module);
    if (!inlined) add_symbols(spelling, frame);
  }
  const char *function = spelling->source.function;
  if (function) g_ptr_array_add(spelling->lsan_names, g_strdup(function));
  g_ptr_array_add(spelling->valgrind_names,
                  function && inlined ? unqualified(function) : g_strdup(function ?: "???"));
  return spelling;
}

const GPtrArray *speller_frame(Speller *speller, FrameId frame) {
  GPtrArray *calls = g_hash_table_lookup(speller->by_frame, GUINT_TO_POINTER(frame));
  if (calls) return calls;
  calls = g_ptr_array_new();
  const SourceFrames *source = code_source(speller->code, frame);
  for (size_t i = 0; i < source->count; i++)
    g_ptr_array_add(calls, spell_call(speller, code_frame(speller->code, frame), source->frames[i],
                                      i + 1 < source->count));
  g_hash_table_insert(speller->by_frame, GUINT_TO_POINTER(frame), calls);
  return calls;
}

static const Spelling *find_allocator(const Speller *speller, const char *name) {
  for (size_t i = 0; name && i < ALLOCATOR_COUNT; i++)
    if (strcmp(name, allocators[i].name) == 0) return speller->all->pdata[i];
  return NULL;
}

static const Spelling *allocator_called_by(const Speller *speller, StackId stack) {
  static const char *const callees[CALLEES] = {[CALLEE_CALLOC] = "calloc",
                                               [CALLEE_REALLOC] = "realloc",
                                               [CALLEE_MEMALIGN] = "memalign",
                                               [CALLEE_POSIX_MEMALIGN] = "posix_memalign",
                                               [CALLEE_ALIGNED_ALLOC] = "aligned_alloc",
                                               [CALLEE_VALLOC] = "valloc",
                                               [CALLEE_PVALLOC] = "pvalloc"};
  StackWalk walk = stack_walk(speller->code->stacks, stack);
  FrameId id = 0;
  const Frame *frame = stack_next(&walk, &id) ? code_frame(speller->code, id) : NULL;
  if (!frame || !frame->module) return NULL;
  return find_allocator(speller, module_symbols_callee(frame->module->symbols, frame->offset))
             ?: find_allocator(speller, callees[frame->callee]);
}

AllocatorSpelling speller_allocator(Speller *speller, StackId stack) {
  const Spelling *called = allocator_called_by(speller, stack);
  if (called)
    return (AllocatorSpelling){called, find_allocator(speller, allocators[called->id].inner), NULL};
  return (AllocatorSpelling){find_allocator(speller, "malloc"), NULL,
                             speller->all->pdata[ALLOCATOR_COUNT]};
}
