#include "code/wrappers.h"

#include "base/pattern.h"
#include "base/text.h"

#include <string.h>

enum {
  MOST_UNNAMED_PARTS = 2, /* So many static functions of a stripped wrapper may lie inside it. */
  MANY_SIZES = 4,
  COPIES_WITHIN_BYTES = 64 << 10, /* Where the other copies of an inlined call are looked for. */
};

struct Wrappers {
  Code *code;
  GStrv patterns;
  SizeSupplier supply;
  void *supplier;
  SizeTree *sizes;      /* NULL until it is needed. */
  GHashTable *evidence; /* Evidence, by a SizeNode's address plus CallPlace.inlined. */
};

Wrappers *wrappers_new(Code *code, char **patterns, SizeSupplier supply, void *self) {
  Wrappers wrappers = {code, g_strdupv(patterns), supply, self,
                       .evidence = g_hash_table_new(NULL, NULL)};
  return g_memdup2(&wrappers, sizeof wrappers);
}

void wrappers_free(Wrappers *wrappers) {
  g_strfreev(wrappers->patterns);
  g_clear_pointer(&wrappers->sizes, size_tree_free);
  g_hash_table_unref(wrappers->evidence);
  g_free(wrappers);
}

bool wrappers_list(const Wrappers *wrappers, const char *function) {
  for (char **pattern = wrappers->patterns; pattern && *pattern; pattern++)
    if (pattern_matches(*pattern, function)) return true;
  return false;
}

/* ---- What its name says ---------------------------------------------------------------------- */

typedef enum { NAMED_OTHERWISE, NAMED_ALLOC, NAMED_MALLOC } Naming;

static Naming naming_of(const char *function) {
  static const char *const kin[] = {"malloc", "calloc",  "realloc", "zalloc",      "memalign",
                                    "strdup", "strndup", "memdup",  "operator new"};
  if (!function) return NAMED_OTHERWISE;
  g_autofree char *plain = text_short_function(function);
  g_autofree char *own = g_ascii_strdown(g_strrstr(plain, "::") ?: plain, -1);
  for (size_t i = 0; i < G_N_ELEMENTS(kin); i++)
    if (strstr(own, kin[i])) return NAMED_MALLOC;
  return strstr(own, "alloc") ? NAMED_ALLOC : NAMED_OTHERWISE;
}

bool name_is_allocators(const char *function) { return naming_of(function) == NAMED_MALLOC; }

static bool is_part_of_named_wrapper(const Code *code, CallPlace place) {
  const Module *module = code_frame(code, place.frames[place.at])->module;
  for (size_t i = place.at + 1; i < place.count && i <= place.at + MOST_UNNAMED_PARTS; i++) {
    const Frame *outer = code_frame(code, place.frames[i]);
    if (outer->module != module) break;
    if (frame_function(outer)) return naming_of(frame_function(outer)) != NAMED_OTHERWISE;
  }
  return false;
}

/* ---- What the recording says ----------------------------------------------------------------- */

typedef enum { SIZE_IS_FIXED = 1, SIZE_VARIES, SIZE_FOLLOWS_CALLER } Evidence;

/* Data makes sizes differ too, but seldom gives each caller a size that it keeps to. */
static Evidence weigh_callers(const GPtrArray *callers, Asked all) {
  g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) steady = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < callers->len; i++) {
    Asked asked = ((const SizeNode *)callers->pdata[i])->asked;
    if (!asked.blocks) continue;
    void *mean = GSIZE_TO_POINTER(asked.bytes / asked.blocks);
    g_hash_table_add(sizes, mean);
    if (asked.blocks > 1 && asked.least == asked.most && asked.bytes % asked.blocks == 0)
      g_hash_table_add(steady, mean);
  }
  if (g_hash_table_size(steady) > 1 || g_hash_table_size(sizes) >= MANY_SIZES)
    return SIZE_FOLLOWS_CALLER;
  return all.least < all.most ? SIZE_VARIES : SIZE_IS_FIXED;
}

static bool is_copy(Code *code, const Frame *frame, FrameId other_id, size_t inlined) {
  const Frame *other = code_frame(code, other_id);
  if (other->module != frame->module ||
      other->offset - frame->offset + COPIES_WITHIN_BYTES > 2 * COPIES_WITHIN_BYTES)
    return false;
  const SourceFrames *source = code_source(code, other_id);
  const SourceFrame *call = &frame->source->frames[inlined];
  return inlined < source->count && source->frames[inlined].function == call->function &&
         source->frames[inlined].line == call->line;
}

/* An inlined call has no frame of its own: each of its callers has a copy. */
static Evidence weigh_copies(Code *code, const GPtrArray *neighbours, CallPlace place) {
  g_autoptr(GPtrArray) copies = g_ptr_array_new();
  Asked all = {0};
  for (guint i = 0; i < neighbours->len; i++) {
    SizeNode *node = neighbours->pdata[i];
    if (!is_copy(code, code_frame(code, place.frames[place.at]), node->frame, place.inlined))
      continue;
    g_ptr_array_add(copies, node);
    asked_add(&all, node->asked);
  }
  return weigh_callers(copies, all);
}

static SizeTree *sizes_of(Wrappers *wrappers) {
  if (wrappers->sizes) return wrappers->sizes;
  wrappers->sizes = size_tree_new(wrappers->code->stacks);
  wrappers->supply(wrappers->supplier, wrappers->sizes);
  return wrappers->sizes;
}

static Evidence evidence_at(Wrappers *wrappers, CallPlace place) {
  SizeTree *sizes = sizes_of(wrappers);
  SizeNode *callee = NULL, *node = size_tree_root(sizes);
  for (size_t i = 0; i <= place.at && node; i++)
    node = size_tree_caller(sizes, callee = node, place.frames[i]);
  if (!node || place.inlined >= sizeof *node) return SIZE_IS_FIXED;
  void *key = (char *)node + place.inlined;
  Evidence evidence = GPOINTER_TO_UINT(g_hash_table_lookup(wrappers->evidence, key));
  if (evidence) return evidence;
  bool is_inlined = place.inlined + 1 < code_source(wrappers->code, node->frame)->count;
  evidence = is_inlined ? weigh_copies(wrappers->code, size_tree_callers(sizes, callee), place)
                        : weigh_callers(size_tree_callers(sizes, node), node->asked);
  g_hash_table_insert(wrappers->evidence, key, GUINT_TO_POINTER(evidence));
  return evidence;
}

/* ---- The two together ------------------------------------------------------------------------ */

bool wrappers_include(Wrappers *wrappers, CallPlace place) {
  const SourceFrame *call =
      &code_source(wrappers->code, place.frames[place.at])->frames[place.inlined];
  Signature signature = call->signature;
  if (signature == SIGNATURE_OTHER) return false;
  if (!call->function && is_part_of_named_wrapper(wrappers->code, place)) return true;
  Naming naming = naming_of(call->function);
  if (naming == NAMED_MALLOC && signature != SIGNATURE_OBJECT) return true;
  if (naming != NAMED_OTHERWISE)
    return signature == SIGNATURE_ALLOCATOR || evidence_at(wrappers, place) >= SIZE_VARIES;
  if (place.in_container || signature == SIGNATURE_OBJECT) return false;
  return evidence_at(wrappers, place) >=
         (signature == SIGNATURE_ALLOCATOR ? SIZE_VARIES : SIZE_FOLLOWS_CALLER);
}
