#include "replay/filter.h"

#include "analysis/classifier.h"
#include "base/pattern.h"

#include <string.h>

typedef enum __attribute__((packed)) { UNJUDGED, PASSES, FAILS } Verdict;

struct Filter {
  Analysis *analysis;
  FilterOptions options;
  Vector heaps, threads, categories, stacks, frames; /* Verdict, by id. */
};

Filter *filter_new(Analysis *analysis, const FilterOptions *options) {
  Filter *filter = g_new(Filter, 1);
  *filter = (Filter){.analysis = analysis, .options = *options};
  filter->options.heap = g_strdup(options->heap);
  filter->options.thread = g_strdup(options->thread);
  filter->options.category = g_strdup(options->category);
  filter->options.function = g_strdup(options->function);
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

bool filter_narrows(const Filter *filter) {
  const FilterOptions *options = &filter->options;
  return options->thread || options->category || options->function || options->min_size ||
         options->size_limit;
}

static const char *heap_name(const Filter *filter) { return filter->options.heap ?: "malloc"; }

bool filter_is_default(const Filter *filter) {
  return !filter_narrows(filter) && strcmp(heap_name(filter), "malloc") == 0;
}

static inline bool passes(Filter *filter, Vector *cache, uint32_t id,
                          bool (*judge)(Filter *, uint32_t)) {
  Verdict *verdict = VECTOR_AT(cache, Verdict, id);
  if (G_UNLIKELY(*verdict == UNJUDGED)) *verdict = judge(filter, id) ? PASSES : FAILS;
  return *verdict == PASSES;
}

/* A pool inside a malloc block is not part of the malloc heap: its backing is. */
static bool judge_heap(Filter *filter, HeapId id) {
  if (strcmp(heap_name(filter), "all") == 0) return true;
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
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(filter->analysis->code->stacks, stack, frames);
  for (size_t i = 0; i < depth; i++)
    if (passes(filter, &filter->frames, frames[i], judge_frame)) return true;
  return false;
}

bool filter_selects_heap(Filter *filter, HeapId heap) {
  return heap != 0 && passes(filter, &filter->heaps, heap, judge_heap);
}

bool filter_selects(Filter *filter, const Block *block) {
  const FilterOptions *options = &filter->options;
  return filter_selects_heap(filter, block->heap) && block->size >= options->min_size &&
         (!options->size_limit || block->size < options->size_limit) &&
         (!options->thread || passes(filter, &filter->threads, block->thread, judge_thread)) &&
         (!options->function || passes(filter, &filter->stacks, block->stack, judge_stack)) &&
         (!options->category || passes(filter, &filter->categories,
                                       categories_of(filter->analysis, block), judge_category));
}

static bool any_passes(Filter *filter, const GPtrArray *table, bool (*judge)(Filter *, uint32_t)) {
  for (guint id = 0; id < table->len; id++)
    if (table->pdata[id] && judge(filter, id)) return true;
  return false;
}

bool filter_warn_of_unknown_names(Filter *filter) {
  const Analysis *analysis = filter->analysis;
  const FilterOptions *options = &filter->options;
  bool no_heap = !any_passes(filter, analysis->heaps, judge_heap);
  bool no_category =
      options->category && !any_passes(filter, analysis->categories->all, judge_category);
  bool no_thread = options->thread && !any_passes(filter, analysis->threads, judge_thread);
  if (no_heap) warnings_add(analysis->warnings, "No heap is called '%s'.", options->heap);
  if (no_category)
    warnings_add(analysis->warnings, "No block is in a category '%s'.", options->category);
  if (no_thread) warnings_add(analysis->warnings, "No thread matches '%s'.", options->thread);
  return no_heap || no_category || no_thread;
}

char *filter_describe(const Filter *filter) {
  const FilterOptions *options = &filter->options;
  GString *text = g_string_new(NULL);
  g_string_printf(text, strcmp(heap_name(filter), "all") == 0 ? "%s heaps" : "the %s heap",
                  heap_name(filter));
  if (options->thread) g_string_append_printf(text, ", thread '%s'", options->thread);
  if (options->category) g_string_append_printf(text, ", category '%s'", options->category);
  if (options->function) g_string_append_printf(text, ", function '%s'", options->function);
  if (options->min_size)
    g_string_append_printf(text, ", sizes from %s", format_bytes(options->min_size).text);
  if (options->size_limit)
    g_string_append_printf(text, ", sizes up to %s", format_bytes(options->size_limit - 1).text);
  return g_string_free(text, false);
}
