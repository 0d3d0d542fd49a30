#include "analysis/analysis.h"

#include "analysis/classifier.h"
#include "analysis/family.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/order.h"
#include "types/types.h"

#include <stdio.h>

static guint hash_heap(const void *data) {
  const Heap *heap = data;
  return (guint)(hash_step(hash_step((uintptr_t)heap->name, heap->parent), heap->declared_id) >>
                 32);
}

static gboolean same_heap(const void *left, const void *right) {
  const Heap *a = left;
  const Heap *b = right;
  return a->name == b->name && a->parent == b->parent && a->declared_id == b->declared_id &&
         a->category == b->category;
}

static guint hash_label(const void *data) {
  const Label *label = data;
  return (guint)(hash_step((uintptr_t)label->name, label->parent) >> 32);
}

static gboolean same_label(const void *left, const void *right) {
  const Label *a = left;
  const Label *b = right;
  return a->name == b->name && a->parent == b->parent;
}

static GPtrArray *table_by_id(guint first_id, GDestroyNotify free_item) {
  GPtrArray *table = g_ptr_array_new_with_free_func(free_item);
  g_ptr_array_set_size(table, (int)first_id);
  return table;
}

static void add_built_in_heap(Analysis *analysis, HeapId id, const char *name) {
  Heap heap = {.id = id, .declared_id = id, .name = name, .in_use = true};
  analysis->heaps->pdata[id] = g_memdup2(&heap, sizeof heap);
}

static Analysis *empty_analysis(Recording *recording, Warnings *warnings,
                                const AnalysisOptions *options) {
  Analysis *analysis = g_new(Analysis, 1);
  *analysis = (Analysis){.recording = recording,
                         .warnings = warnings,
                         .code = code_new(&options->symbols),
                         .categories = category_tree_new(),
                         .filter = filter_new(analysis, &options->filter),
                         .processes = table_by_id(1, (GDestroyNotify)process_free),
                         .threads = table_by_id(1, g_free),
                         .heaps = table_by_id(HEAP_FIRST_DECLARED, g_free),
                         .labels = table_by_id(1, g_free),
                         .retired = g_ptr_array_new(),
                         .images_by_pid = g_hash_table_new(NULL, NULL),
                         .names = g_string_chunk_new(BUFSIZ),
                         .heap_set = g_hash_table_new(hash_heap, same_heap),
                         .label_set = g_hash_table_new(hash_label, same_label)};
  add_built_in_heap(analysis, HEAP_MALLOC, "malloc");
  add_built_in_heap(analysis, HEAP_MMAP, "mmap");
  add_built_in_heap(analysis, HEAP_STACKS, "stacks");
  add_built_in_heap(analysis, HEAP_PYMALLOC, "pymalloc");
  analysis->types = types_new(analysis->code->symbolizer);
  return analysis;
}

static void number_images(const Analysis *analysis) {
  g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    Process *before = g_hash_table_lookup(latest, GUINT_TO_POINTER(process->pid));
    process->image_number = before ? before->image_number + 1 : 1;
    if (before) before->shares_pid = process->shares_pid = true;
    g_hash_table_insert(latest, GUINT_TO_POINTER(process->pid), process);
  }
}

static void add_processes(Analysis *analysis) {
  const GPtrArray *images = analysis->recording->images;
  for (guint i = 0; i < images->len; i++) {
    const Image *image = images->pdata[i];
    g_autofree char *directory = g_path_get_dirname(image->path);
    symbolizer_use_pack(analysis->code->symbolizer, directory);
    types_use_pack(analysis->types, directory, analysis->warnings);
    g_ptr_array_add(analysis->processes, process_new(analysis->processes->len, image));
  }
  analysis->start_time = analysis_process(analysis, 1)->image->header.start_time;
  number_images(analysis);
  family_link(analysis);
}

static void select_process(Process *process) {
  process->selected = true;
  for (; process && !process->needed; process = process_forker(process)) process->needed = true;
}

static bool is_any_of(char *const *patterns, const char *name) {
  while (patterns && *patterns && !g_pattern_match_simple(*patterns, name)) patterns++;
  return patterns && *patterns;
}

static bool is_chosen_program(const AnalysisOptions *options, const char *name) {
  return (!options->programs || is_any_of(options->programs, name)) &&
         !is_any_of(options->skipped_programs, name);
}

static void select_retired(Analysis *analysis, const AnalysisOptions *options) {
  const Recording *recording = analysis->recording;
  if (!recording->folded || recording->single_files || options->pid) return;
  RetiredProgram all = {0};
  FOR_EACH_RETIRED(program, recording->folded->retired) {
    if (!is_chosen_program(options, program->name)) continue;
    g_ptr_array_add(analysis->retired, program);
    all.processes += program->processes;
    all.allocations += program->allocations;
    all.allocated_bytes += program->allocated_bytes;
    all.last_time = MAX(all.last_time, program->last_time);
  }
  if (analysis->retired->len)
    warnings_add(analysis->warnings,
                 "%s that ended in the first %s, with no leak found, were folded away to stay "
                 "within --keep. What they allocated, %s in %s, is in no other figure. `heapledger "
                 "summary --json` has it by program.",
                 format_plural(all.processes, "process").text,
                 format_duration(analysis_elapsed(analysis, all.last_time)).text,
                 format_bytes(all.allocated_bytes).text,
                 format_plural(all.allocations, "block").text);
}

static bool is_chosen(const AnalysisOptions *options, const Process *process) {
  return (!options->pid || process->pid == options->pid) &&
         (!options->image || process->image_number == options->image) &&
         is_chosen_program(options, process->name);
}

static bool refuse_choice(const Analysis *analysis, uint32_t pid, GError **error) {
  if (pid && !g_hash_table_contains(analysis->images_by_pid, GUINT_TO_POINTER(pid)))
    return fail(error, "the recording has no process with pid %u; `heapledger summary` lists them",
                pid);
  return fail(
      error,
      "--pid, --program and --skip-program leave no process of '%s'; `heapledger summary` lists "
      "them",
      analysis->recording->paths[0]);
}

static bool select_processes(Analysis *analysis, const AnalysisOptions *options, GError **error) {
  bool has_any = false;
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    if (!is_chosen(options, process)) continue;
    select_process(process);
    analysis->only_scanned = process_only_scanned(process) && (!has_any || analysis->only_scanned);
    has_any = true;
    analysis->sampled |= process_sampled(process);
    analysis->joined_late |= process_joined_late(process);
  }
  select_retired(analysis, options);
  if (analysis->sampled)
    warnings_add(analysis->warnings,
                 "The recording was sampled, so the malloc heap's figures are estimates.");
  return has_any || refuse_choice(analysis, options->pid, error);
}

Analysis *analysis_new(Recording *recording, Warnings *warnings, const AnalysisOptions *options) {
  Analysis *analysis = empty_analysis(recording, warnings, options);
  add_processes(analysis);
  return analysis;
}

bool analysis_choose(Analysis *analysis, const AnalysisOptions *options, GError **error) {
  analysis->classifier = classifier_new(options->rules, error);
  return analysis->classifier && select_processes(analysis, options, error);
}

void analysis_free(Analysis *analysis) {
  g_hash_table_unref(analysis->heap_set);
  g_hash_table_unref(analysis->label_set);
  g_hash_table_unref(analysis->images_by_pid);
  g_string_chunk_free(analysis->names);
  g_ptr_array_unref(analysis->processes);
  g_ptr_array_unref(analysis->retired);
  g_queue_clear(&analysis->spare_threads);
  g_ptr_array_unref(analysis->threads);
  g_ptr_array_unref(analysis->heaps);
  g_ptr_array_unref(analysis->labels);
  filter_free(analysis->filter);
  category_tree_free(analysis->categories);
  types_free(analysis->types);
  code_free(analysis->code);
  g_clear_pointer(&analysis->classifier, classifier_free);

  g_clear_error(&analysis->refusal);
  g_free(analysis);
}

int process_compare_rank(const Process *a, const Process *b) {
  return ORDER_OF(b->figures.peak_resident_bytes, a->figures.peak_resident_bytes)
             ?: ORDER_OF(a->upid, b->upid);
}

static int by_rank(const void *a, const void *b) {
  return process_compare_rank(*(Process *const *)a, *(Process *const *)b);
}

GPtrArray *analysis_selected(const Analysis *analysis) {
  GPtrArray *selected = g_ptr_array_new();
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    if (analysis_process(analysis, upid)->selected)
      g_ptr_array_add(selected, analysis_process(analysis, upid));
  return selected;
}

Narrowing analysis_narrow(Analysis *analysis, const Process *process) {
  Narrowing narrowing = {analysis_selected(analysis)};
  g_ptr_array_remove_fast(narrowing.others, (void *)process);
  for (guint i = 0; i < narrowing.others->len; i++)
    ((Process *)narrowing.others->pdata[i])->selected = false;
  return narrowing;
}

void narrowing_end(Narrowing *narrowing) {
  for (guint i = 0; i < narrowing->others->len; i++)
    ((Process *)narrowing->others->pdata[i])->selected = true;
  g_ptr_array_unref(narrowing->others);
}

GPtrArray *analysis_ranked(const Analysis *analysis) {
  GPtrArray *ranked = analysis_selected(analysis);
  g_ptr_array_sort(ranked, by_rank);
  return ranked;
}

void analysis_warn_of_changed_trace(Analysis *analysis, const Process *process) {
  analysis->incomplete = analysis->lacks_traces = true;
  warnings_add(analysis->warnings, "%s was damaged or removed while it was being read.",
               process->image->path);
}

uint64_t analysis_detail_from(const Analysis *analysis, const Process *process) {
  if (!process_is_folded(process)) return 0;
  return MAX(analysis_elapsed(analysis, process_detail_start(process).time), 1U);
}

static char *describe_folded(const Analysis *analysis, const Process *process) {
  if (process->image->folded->flags & FOLDED_ALL_EVENTS)
    return g_strdup_printf("events of %s", process_title(process).text);
  return g_strdup_printf("events of %s from before %s", process_title(process).text,
                         format_duration(analysis_detail_from(analysis, process)).text);
}

void analysis_warn_of_fold(Analysis *analysis, const Process *process, const char *consequence) {
  g_autofree char *events = describe_folded(analysis, process);
  warnings_add(analysis->warnings, "The %s were folded away, so %s.", events, consequence);
}

void analysis_warn_if_cut_off(Analysis *analysis, const Process *process) {
  if (process->is_cut_off && process_is_folded(process))
    analysis_warn_of_fold(analysis, process,
                          "only its own blocks are shown, and none that it inherited");
}

void analysis_refuse_folded(Analysis *analysis, const Process *process) {
  if (analysis->refusal) return;
  g_autofree char *events = describe_folded(analysis, process);
  fail(&analysis->refusal,
       "this needs the %s, which were folded away to stay within --keep. Ask about the end or a "
       "later moment (for growth, only the end), and with no filter on sizes or threads",
       events);
  if (analysis->on_refusal) analysis->on_refusal();
}

bool analysis_may_answer(const Analysis *analysis, GError **error) {
  return !analysis->refusal || fail(error, "%s", analysis->refusal->message);
}

void analysis_use_declarations(Analysis *analysis, const Process *process) {
  for (guint i = 0; i < process->categories->len; i++)
    category_tree_declare(analysis->categories,
                          g_array_index(process->categories, DeclaredCategory, i));
  for (guint i = 0; i < process->heaps->len; i++)
    ((Heap *)analysis->heaps->pdata[g_array_index(process->heaps, uint32_t, i)])->in_use = true;
}

/* Only their ids tell the order of a process's threads once they are saved. */
static Thread *take_thread(Analysis *analysis, const Process *process) {
  const Thread *spare = process ? g_queue_peek_head(&analysis->spare_threads) : NULL;
  guint count = spare ? process->threads->len : 0;
  if (spare && (!count || g_array_index(process->threads, Utid, count - 1) < spare->utid))
    return g_queue_pop_head(&analysis->spare_threads);
  Thread *thread = g_new(Thread, 1);
  thread->utid = analysis->threads->len;
  g_ptr_array_add(analysis->threads, thread);
  return thread;
}

Thread *analysis_add_thread(Analysis *analysis, Process *process) {
  Thread *thread = take_thread(analysis, process);
  *thread = (Thread){thread->utid, process ? process->upid : 1, .name = "", .is_stray = !process};
  if (process) g_array_append_val(process->threads, thread->utid);
  return thread;
}

GStrv analysis_warnings(Analysis *analysis) {
  filter_warn_of_unknown_names(analysis->filter);
  const GPtrArray *about_symbols = symbolizer_warnings(analysis->code->symbolizer);
  for (guint i = 0; i < about_symbols->len; i++)
    warnings_add(analysis->warnings, "%s", (char *)about_symbols->pdata[i]);
  return warnings_list(analysis->warnings);
}

GStrv analyses_warnings(Analysis *const *analyses, size_t count) {
  GPtrArray *all = g_ptr_array_new();
  for (size_t i = 0; i < count; i++) {
    g_auto(GStrv) own = analysis_warnings(analyses[i]);
    guint earlier = all->len, first = 0;
    for (char **warning = own; *warning; warning++)
      if (!g_ptr_array_find_with_equal_func(all, *warning, g_str_equal, &first) || first >= earlier)
        g_ptr_array_add(all, g_strdup(*warning));
  }
  g_ptr_array_add(all, NULL);
  return (GStrv)g_ptr_array_free(all, false);
}

const char *analysis_intern_name(Analysis *analysis, const char *name) {
  return g_string_chunk_insert_const(analysis->names, name);
}

/* `item` already has the id that it gets if it is new. */
static const void *intern(GPtrArray *table, GHashTable *set, const void *item, size_t bytes) {
  void *known = g_hash_table_lookup(set, item);
  if (known) return known;
  known = g_memdup2(item, bytes);
  g_ptr_array_add(table, known);
  g_hash_table_add(set, known);
  return known;
}

HeapId analysis_intern_heap(Analysis *analysis, Heap heap) {
  if (analysis->heaps->len >> HEAP_ID_BITS) return NO_HEAP;
  heap.id = analysis->heaps->len;
  heap.name = analysis_intern_name(analysis, heap.name);
  return ((const Heap *)intern(analysis->heaps, analysis->heap_set, &heap, sizeof heap))->id;
}

LabelId analysis_intern_label(Analysis *analysis, LabelId parent, const char *name) {
  Label label = {analysis->labels->len, parent, analysis_intern_name(analysis, name)};
  return ((const Label *)intern(analysis->labels, analysis->label_set, &label, sizeof label))->id;
}
