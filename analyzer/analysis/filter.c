#include "analysis/filter.h"

#include "analysis/classifier.h"
#include "base/pattern.h"

#include <string.h>

typedef enum __attribute__((packed)) { UNJUDGED, PASSES, FAILS } Verdict;

struct Filter {
  Analysis *analysis;
  FilterOptions options;
  bool is_default;
  HeapKind whole_kind; /* If it is not ON_MALLOC, it stands in for the heap's name. */
  Vector heaps, threads, categories, stacks, frames; /* Verdict, by id. */
};

Filter *filter_new(Analysis *analysis, const FilterOptions *options) {
  Filter *filter = g_new(Filter, 1);
  *filter = (Filter){.analysis = analysis, .options = *options};
  filter->options.heap = g_strdup(options->heap);
  filter->options.thread = g_strdup(options->thread);
  filter->options.category = g_strdup(options->category);
  filter->options.function = g_strdup(options->function);
  filter->is_default = !filter_narrows(filter) && filter_heap_kind(filter) == ON_MALLOC;
  return filter;
}

Filter *filter_new_of_kind(Analysis *analysis, HeapKind kind) {
  Filter *filter = filter_new(analysis, &(FilterOptions){0});
  filter->whole_kind = kind;
  filter->is_default = kind == ON_MALLOC;
  return filter;
}

void filter_free(Filter *filter) {
  g_free(filter->options.heap);
  g_free(filter->options.thread);
  g_free(filter->options.category);
  g_free(filter->options.function);
  Vector *caches[] = {&filter->heaps, &filter->threads, &filter->categories, &filter->stacks,
                      &filter->frames};
  for (size_t i = 0; i < G_N_ELEMENTS(caches); i++) vector_clear(caches[i]);
  g_free(filter);
}

const FilterOptions *filter_options(const Filter *filter) { return &filter->options; }

static bool selects_only_objects(const Filter *filter) {
  return g_strcmp0(filter->options.heap, "pymalloc") == 0;
}

bool filter_narrows(const Filter *filter) {
  const FilterOptions *options = &filter->options;
  return options->thread || options->category || options->function || options->min_size ||
         options->size_limit || selects_only_objects(filter);
}

static const char *heap_name(const Filter *filter) { return filter->options.heap ?: "malloc"; }

static bool selects_all_heaps(const Filter *filter) {
  return strcmp(heap_name(filter), "all") == 0;
}

bool filter_is_default(const Filter *filter) { return filter->is_default; }

bool filter_is_unset(const Filter *filter) { return filter->is_default && !filter->options.heap; }

HeapKind filter_heap_kind(const Filter *filter) {
  if (filter->whole_kind != ON_MALLOC) return filter->whole_kind;
  if (strcmp(heap_name(filter), "malloc") == 0 || selects_only_objects(filter)) return ON_MALLOC;
  return strcmp(heap_name(filter), "mmap") == 0 ? ON_MMAP : ON_POOLS;
}

Grain filter_grain(const Filter *filter) {
  const FilterOptions *options = &filter->options;
  if (options->min_size || options->size_limit || selects_all_heaps(filter)) return GRAIN_BLOCK;
  if (options->thread ||
      (options->category && classifier_uses_thread_names(filter->analysis->classifier)))
    return GRAIN_BIN;
  if (filter->whole_kind != ON_MALLOC) return GRAIN_HEAP_KIND;
  return filter_narrows(filter) || filter_heap_kind(filter) == ON_POOLS ? GRAIN_GROUP
                                                                        : GRAIN_HEAP_KIND;
}

static inline bool passes(Filter *filter, Vector *cache, uint32_t id,
                          bool (*judge)(Filter *, uint32_t)) {
  Verdict *verdict = VECTOR_AT(cache, Verdict, id);
  if (G_UNLIKELY(*verdict == UNJUDGED)) *verdict = judge(filter, id) ? PASSES : FAILS;
  return *verdict == PASSES;
}

/* A pool inside a malloc block is not part of the malloc heap: its backing is. */
static bool judge_heap(Filter *filter, HeapId id) {
  if (selects_all_heaps(filter)) return true;
  if (heap_kind(id) != filter_heap_kind(filter)) return false;
  if (filter->whole_kind != ON_MALLOC) return true;
  if (id == HEAP_PYMALLOC) return true;
  while (strcmp(analysis_heap(filter->analysis, id)->name, heap_name(filter)) != 0) {
    id = analysis_heap(filter->analysis, id)->parent;
    if (id < HEAP_FIRST_DECLARED) return false;
  }
  return true;
}

static bool judge_thread(Filter *filter, Utid utid) {
  const Thread *thread = analysis_thread(filter->analysis, utid);
  guint64 tid = 0;
  if (g_ascii_string_to_unsigned(filter->options.thread, 10, 0, UINT32_MAX, &tid, NULL))
    return tid == thread->tid;
  return pattern_matches(filter->options.thread, thread->name);
}

static bool judge_category(Filter *filter, uint32_t id) {
  const char *wanted = filter->options.category;
  size_t length = strlen(wanted) - g_str_has_suffix(wanted, "/");
  while (id != NO_CATEGORY) {
    const Category *category = category_at(filter->analysis->categories, (CategoryId)id);
    if (strncmp(category->path, wanted, length) == 0 && !category->path[length]) return true;
    id = category->parent;
  }
  return false;
}

static bool judge_frame(Filter *filter, FrameId id) {
  return code_calls_match(filter->analysis->code, id, filter->options.function);
}

static bool judge_stack(Filter *filter, StackId stack) {
  FOR_EACH_FRAME(frame, filter->analysis->code->stacks, stack)
    if (passes(filter, &filter->frames, frame, judge_frame)) return true;
  return false;
}

bool filter_selects_heap(Filter *filter, HeapId heap) {
  return heap != 0 && passes(filter, &filter->heaps, heap, judge_heap);
}

bool filter_selects_size(const Filter *filter, uint64_t size) {
  const FilterOptions *options = &filter->options;
  return size >= options->min_size && (!options->size_limit || size < options->size_limit);
}

bool filter_selects_bin(Filter *filter, const Bin *bin) {
  const FilterOptions *options = &filter->options;
  return filter_selects_heap(filter, bin->heap) &&
         (!options->thread || passes(filter, &filter->threads, bin->thread, judge_thread)) &&
         (!options->function || passes(filter, &filter->stacks, bin->stack, judge_stack)) &&
         (!options->category ||
          passes(filter, &filter->categories, category_of(filter->analysis, bin), judge_category));
}

static bool is_wanted_category_in_use(Filter *filter, uint32_t id) {
  return category_at(filter->analysis->categories, id)->in_use && judge_category(filter, id);
}

static bool is_wanted_heap_in_use(Filter *filter, uint32_t id) {
  return analysis_heap(filter->analysis, id)->in_use && judge_heap(filter, id);
}

/* The index may also know those of processes that were left out. */
static bool is_wanted_thread_in_use(Filter *filter, uint32_t utid) {
  const Analysis *analysis = filter->analysis;
  return analysis_process(analysis, analysis_thread(analysis, utid)->upid)->needed &&
         judge_thread(filter, utid);
}

static bool any_passes(Filter *filter, const GPtrArray *table, bool (*judge)(Filter *, uint32_t)) {
  for (guint id = 0; id < table->len; id++)
    if (table->pdata[id] && judge(filter, id)) return true;
  return false;
}

bool filter_warn_of_unknown_names(Filter *filter) {
  const Analysis *analysis = filter->analysis;
  const FilterOptions *options = &filter->options;
  bool no_heap = !any_passes(filter, analysis->heaps, is_wanted_heap_in_use);
  bool no_category = options->category &&
                     !any_passes(filter, analysis->categories->all, is_wanted_category_in_use);
  bool no_thread =
      options->thread && !any_passes(filter, analysis->threads, is_wanted_thread_in_use);
  if (no_heap) warnings_add(analysis->warnings, "No heap is called '%s'.", options->heap);
  if (no_category)
    warnings_add(analysis->warnings, "No block is in a category '%s'.", options->category);
  if (no_thread) warnings_add(analysis->warnings, "No thread matches '%s'.", options->thread);
  return no_heap || no_category || no_thread;
}

char *filter_describe(const Filter *filter) {
  const FilterOptions *options = &filter->options;
  GString *text = g_string_new(NULL);
  g_string_printf(text, selects_all_heaps(filter) ? "%s heaps" : "the %s heap", heap_name(filter));
  if (options->thread) g_string_append_printf(text, ", thread '%s'", options->thread);
  if (options->category) g_string_append_printf(text, ", category '%s'", options->category);
  if (options->function) g_string_append_printf(text, ", function '%s'", options->function);
  if (options->min_size)
    g_string_append_printf(text, ", sizes from %s", format_bytes(options->min_size).text);
  if (options->size_limit)
    g_string_append_printf(text, ", sizes up to %s", format_bytes(options->size_limit - 1).text);
  return g_string_free(text, false);
}
