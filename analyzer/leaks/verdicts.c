#include "leaks/verdicts.h"

#include "base/hash.h"
#include "index/seek.h"
#include "leaks/doubts.h"
#include "leaks/suppressed.h"
#include "leaks/unjoined.h"
#include "replay/bins.h"

static Verdicts *verdicts_new(void) {
  Verdicts verdicts = {.rows = g_array_new(false, false, sizeof(VerdictRow)),
                       .roots = g_array_new(false, true, sizeof(Root)),
                       .names = g_ptr_array_new()};
  g_ptr_array_add(verdicts.names, NULL);
  return g_memdup2(&verdicts, sizeof verdicts);
}

void verdicts_free(Verdicts *verdicts) {
  g_array_unref(verdicts->rows);
  g_array_unref(verdicts->roots);
  g_ptr_array_unref(verdicts->names);
  g_free(verdicts);
}

static VerdictRow *row_at(const Verdicts *verdicts, guint index) {
  return &g_array_index(verdicts->rows, VerdictRow, index);
}

static Root *root_at(const Verdicts *verdicts, guint index) {
  return &g_array_index(verdicts->roots, Root, index);
}

/* ---- From the graph -------------------------------------------------------------------------- */

/* All that decides a block's row. */
typedef struct {
  BinId bin;
  PathStart start;
  uint8_t mark;
  const Suppression *rule;
  uint64_t typing;
} Likeness;

typedef struct {
  Likeness likeness;
  uint32_t place; /* One more than the index of its row, or 0. */
} RecentRow;

enum { RECENT_ROWS = 64 };

typedef struct {
  Verdicts *verdicts;
  const Retention *retention;
  Vector latest;      /* uint32_t by BinId: one more than the index of its latest row, or 0. */
  GHashTable *others; /* The same for the rows of each bin that has several, by row_hash(). */
  GHashTable *places; /* One more than an index in the verdicts' roots, by node, offset and path. */
  GHashTable *names;  /* The index in the verdicts' names of each of the typing's. */

  RecentRow recent[RECENT_ROWS]; /* By BinId. */
} Counter;

static uint64_t row_hash(const VerdictRow *row) {
  uint64_t kind = row->verdict << 3 | row->skipped << 2 | row->runtime << 1 | row->doubted;
  uint64_t typing = hash_step(0, (uint64_t)row->type << 32 | row->cycle);
  return hash_step(hash_step(typing, (uint64_t)row->id << 32 | row->head),
                   hash_step((uint64_t)row->rule << 32 | kind, 0) + row->root);
}

static uint32_t keep_name(Counter *counter, const char *name) {
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(counter->names, name));
  if (place || !name) return place;
  GPtrArray *names = counter->verdicts->names;
  g_hash_table_insert(counter->names, (void *)name, GUINT_TO_POINTER(names->len));
  g_ptr_array_add(names, (void *)analysis_intern_name(counter->retention->state->analysis, name));
  return names->len - 1;
}

static uint32_t keep_root(Counter *counter, PathStart start, Node block) {
  if (!retention_root(counter->retention, start.origin)) return NO_ROOT;
  Root root = retention_holder(counter->retention, start, block);
  void *key = GSIZE_TO_POINTER(
      hash_step(hash_step(0, (uintptr_t)root.path), (uint64_t)start.origin << 32 | root.offset));
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(counter->places, key));
  if (!place) {
    place = g_array_append_val(counter->verdicts->roots, root)->len;
    g_hash_table_insert(counter->places, key, GUINT_TO_POINTER(place));
  }
  return place - 1;
}

static void file_row(Counter *counter, uint64_t hash, uint32_t place) {
  g_hash_table_insert(counter->others, GSIZE_TO_POINTER(hash), GUINT_TO_POINTER(place));
}

/* Most bins have one row, which is found with no search. */
static VerdictRow *find_row(Counter *counter, VerdictRow key) {
  Verdicts *verdicts = counter->verdicts;
  uint32_t *latest = VECTOR_AT(&counter->latest, uint32_t, key.id);
  if (!*latest) *latest = g_array_append_val(verdicts->rows, key)->len;
  uint64_t hash = row_hash(&key), latest_hash = row_hash(row_at(verdicts, *latest - 1));
  if (latest_hash == hash) return row_at(verdicts, *latest - 1);
  uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(counter->others, GSIZE_TO_POINTER(hash)));
  if (!place) {
    place = g_array_append_val(verdicts->rows, key)->len;
    file_row(counter, latest_hash, *latest);
    file_row(counter, hash, place);
  }
  *latest = place;
  return row_at(verdicts, place - 1);
}

static bool is_runtime_block(const Code *code, const Root *root, StackId stack) {
  if (root->kind == ROOT_ALLOCATOR) return true;
  if (root->kind != ROOT_LOADER && !(root->kind == ROOT_GLOBAL && root->module->runtime))
    return false;
  const Module *module = allocating_module(code, stack);
  return module && module->runtime;
}

static VerdictRow *row_of_block(Counter *counter, Node node, PathStart start,
                                const Suppression *rule) {
  const Retention *retention = counter->retention;
  const ProcessState *state = retention->state;
  const Block *block = retention_block(retention, node);
  const Root *root = retention_root(retention, start.origin);
  VerdictRow key = {block->bin,
                    *state_bin(state, block),
                    .root = keep_root(counter, start, node),
                    .type = keep_name(counter, retention_type(retention, node)),
                    .skipped = retention->typing && !typing_wants(retention->typing, node),
                    .rule = rule ? rule->number : 0,
                    .verdict = retention_verdict(retention, node),
                    .doubted = retention->marking.marks[node] == MARK_UNSEEN};
  key.runtime = root && is_runtime_block(state->analysis->code, root, key.bin.stack);
  if (key.verdict == VERDICT_LOST && retention->typing)
    key.cycle = keep_name(counter, typing_note(retention->typing, node));
  if (key.verdict == VERDICT_INDIRECT)
    key.head = state_bin(state, retention_block(retention, start.origin))->stack;
  return find_row(counter, key);
}

static uint64_t typing_of(const Typing *typing, Node block) {
  if (!typing || !typing_wants(typing, block)) return UINT64_MAX;
  return (uint64_t)typing->shape_of[block] << 32 | typing->note_of[block];
}

static bool are_alike(const Retention *retention, const Likeness *a, const Likeness *b) {
  return a->bin == b->bin && a->start.origin == b->start.origin && a->mark == b->mark &&
         a->rule == b->rule && a->typing == b->typing &&
         (a->start.entry == b->start.entry || !retention_has_offsets(retention, a->start.origin));
}

/* A block is mostly like the last of its bin. */
static void count_block(Counter *counter, Node node, const Suppression *rule) {
  const Retention *retention = counter->retention;
  const Block *block = retention_block(retention, node);
  Likeness own = {block->bin, marking_start(&retention->marking, node),
                  retention->marking.marks[node], rule, typing_of(retention->typing, node)};
  RecentRow *recent = &counter->recent[block->bin % RECENT_ROWS];
  if (!recent->place || !are_alike(retention, &own, &recent->likeness)) {
    const VerdictRow *row = row_of_block(counter, node, own.start, rule);
    *recent = (RecentRow){own, (uint32_t)(row - row_at(counter->verdicts, 0)) + 1};
  }
  amount_add(&row_at(counter->verdicts, recent->place - 1)->amount,
             block_amount(retention->state->process, block));
}

/* Unless a heap is named, the stacks that may be leaks are listed with malloc's blocks. */
static bool is_selected(Filter *filter, const VerdictRow *row) {
  Bin bin = row->bin;
  if (!filter_options(filter)->heap && row->verdict != VERDICT_REACHABLE) bin.heap = HEAP_MALLOC;
  return filter_selects_bin(filter, &bin);
}

static void add_stacks(Verdicts *verdicts, const Retention *retention, const Scan *scan,
                       Suppressions *suppressions, bool for_this_report) {
  Filter *filter = retention->state->analysis->filter;
  g_autoptr(GArray) stacks = judge_stacks(retention, scan);
  for (guint i = 0; i < stacks->len; i++) {
    const StackVerdict *stack = &g_array_index(stacks, StackVerdict, i);
    VerdictRow row = {stack->block->bin, *state_bin(retention->state, stack->block),
                      .root = NO_ROOT, .verdict = stack->verdict,
                      .amount = {stack->resident_bytes, 1}};
    if (for_this_report &&
        !(is_selected(filter, &row) && filter_selects_size(filter, row.amount.bytes)))
      continue;
    const Suppression *rule =
        suppressions ? suppressions_match(suppressions, row.bin.stack, row.verdict) : NULL;
    row.rule = rule ? rule->number : 0;
    if (stack->root.kind != ROOT_NONE)
      row.root = g_array_append_vals(verdicts->roots, &stack->root, 1)->len - 1;
    g_array_append_val(verdicts->rows, row);
  }
}

/* With `for_this_report`, only of the blocks that pass the filter. */
static Verdicts *judge(const ProcessState *state, const Scan *scan, VerdictOptions options,
                       bool for_this_report) {
  /* A forked child often has no block of its own, and a large graph of inherited ones. */
  if (!state->figures.totals[ON_MALLOC].live.blocks && !why_blocks_are_missing(state))
    return verdicts_new();
  g_autoptr(Retention) retention = retention_new(
      state, scan, (RetentionOptions){options.name_globals, .skips_paths = true, options.types});
  if (!retention) return NULL;
  AUTO_HUGE Suppression **rules =
      options.suppressions ? find_suppressed(retention, options.suppressions) : NULL;
  g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  Counter counter = {verdicts_new(), retention, .others = others, .places = places, .names = names};
  for (Node node = 0; node < retention->graph.block_count; node++)
    if (for_this_report ? retention_selects(retention, node)
                        : !live_is_inherited(state->live, retention_block(retention, node)))
      count_block(&counter, node, rules ? rules[node] : NULL);
  add_stacks(counter.verdicts, retention, scan, options.suppressions, for_this_report);
  vector_clear(&counter.latest);
  counter.verdicts->doubt = retention->doubt;
  counter.verdicts->blind = retention->blind;
  if (retention->typing) counter.verdicts->census = retention->typing->census;
  return counter.verdicts;
}

/* ---- In the index ---------------------------------------------------------------------------- */

typedef struct {
  Analysis *analysis;
  VerdictOptions options;
  Verdicts *verdicts;
  const Process *process;
} Saved;

static void archive_name_or_null(Analysis *analysis, Archive *archive, const char **name) {
  if (archive_count(archive, *name != NULL)) analysis_archive_name(analysis, archive, name);
}

/* Debug information that has come since would tell more. */
static void archive_lack_of_types(const Saved *saved, const Module *module, Archive *archive) {
  bool known = !type_effort_is_none(saved->options.types) && module && !module->runtime &&
               types_are_known(saved->analysis->types, module) &&
               !module_symbols_debug_info_failed(module->symbols);
  archive_require(archive, archive_count(archive, known) >= known);
}

/* Variables that have since been named would part the roots otherwise. */
static void archive_root(const Saved *saved, Root *root, Archive *archive) {
  const Code *code = saved->analysis->code;
  uint32_t module = root->module ? root->module->id + 1 : 0;
  root->kind = archive_count(archive, root->kind);
  ARCHIVE(archive, root->tid);
  ARCHIVE(archive, root->address);
  ARCHIVE(archive, root->stack);
  ARCHIVE(archive, root->offset);
  ARCHIVE(archive, module);
  archive_name_or_null(saved->analysis, archive, &root->name);
  archive_name_or_null(saved->analysis, archive, &root->path);
  if (!archive_require(archive, root->kind < ROOT_NONE &&
                                    root->stack < stacks_count(code->stacks) &&
                                    module <= code->modules->len &&
                                    (module || (root->kind != ROOT_GLOBAL && !root->offset))))
    return;
  root->module = module ? code->modules->pdata[module - 1] : NULL;
  size_t variables = module && saved->options.name_globals
                         ? module_symbols_variable_count(root->module->symbols)
                         : 0;
  archive_require(archive, archive_count(archive, variables) >= variables);
  archive_lack_of_types(saved, root->module, archive);
}

static bool is_sound(const VerdictRow *row, const Saved *saved) {
  const Suppressions *suppressions = saved->options.suppressions;
  return bin_is_sound(&row->bin, row->id, 1, saved->analysis) && row->verdict < VERDICT_COUNT &&
         row->rule <= (suppressions ? suppressions_all(suppressions)->len : 0) &&
         MAX(row->type, row->cycle) < saved->verdicts->names->len &&
         row->head < stacks_count(saved->analysis->code->stacks) &&
         (row->root == NO_ROOT || row->root < saved->verdicts->roots->len);
}

static void archive_names(const Saved *saved, Archive *archive) {
  GPtrArray *names = saved->verdicts->names;
  uint32_t count = archive_count(archive, names->len);
  for (guint i = 1; i < count && !archive->failed; i++) {
    if (archive->loading) g_ptr_array_add(names, NULL);
    analysis_archive_name(saved->analysis, archive, (const char **)&names->pdata[i]);
  }
  archive_lack_of_types(saved, process_program(saved->process), archive);
}

static void archive_verdicts(void *self, Archive *archive) {
  const Saved *saved = self;
  Verdicts *verdicts = saved->verdicts;
  ARCHIVE(archive, verdicts->census);
  verdicts->blind = archive_count(archive, verdicts->blind);
  archive_name_or_null(saved->analysis, archive, &verdicts->doubt);
  uint32_t roots = archive_count(archive, verdicts->roots->len);
  for (guint i = 0; i < roots && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(verdicts->roots, i + 1);
    archive_root(saved, root_at(verdicts, i), archive);
  }
  archive_names(saved, archive);
  archive_array(archive, verdicts->rows);
  for (guint i = 0; i < verdicts->rows->len; i++)
    archive_require(archive, is_sound(row_at(verdicts, i), saved));
}

/* What is asked about one scan. */
typedef struct {
  VerdictOptions options;
  uint64_t matches; /* A hash of the suppressions and of the rows that they match, or 0. */
} Question;

static Memo memo_of(Point scan, Question question) {
  uint64_t detail = type_effort_hash(question.options.types) + question.options.name_globals;
  return (Memo){"verdicts and types", hash_step(question.matches, detail), scan};
}

/* Reports that differ only in how many sites they show share one answer, if each has all types. */
static Question with_all_types(Question question) {
  question.options.types = TYPES_OF_ALL;
  return question;
}

static bool gets_all_types(Question question, const Verdicts *verdicts) {
  return !type_effort_is_none(question.options.types) &&
         type_effort_covers(question.options.types, &verdicts->census);
}

/* NULL if the scan is not whole. */
static Verdicts *judge_and_remember(const ProcessState *state, Question question) {
  Point point = state->figures.now;
  Scan scan = process_scan(state->process, point.scans);
  Saved saved = {state->analysis, question.options, judge(state, &scan, question.options, false),
                 state->process};
  if (!saved.verdicts) return NULL;
  if (gets_all_types(question, saved.verdicts)) question = with_all_types(question);
  index_remember(state->analysis, state->process, memo_of(point, question), archive_verdicts,
                 &saved);
  return saved.verdicts;
}

void verdicts_prepare(const ProcessState *state, VerdictOptions options) {
  Verdicts *verdicts = judge_and_remember(state, (Question){options, 0});
  if (verdicts) verdicts_free(verdicts);
}

/* NULL if the index has no answer. */
static Verdicts *recall(Analysis *analysis, const Process *process, Point scan, Question question) {
  g_autoptr(Verdicts) verdicts = verdicts_new();
  Saved saved = {analysis, question.options, verdicts, process};
  return index_recall(analysis, process, memo_of(scan, question), archive_verdicts, &saved)
             ? g_steal_pointer(&verdicts)
             : NULL;
}

static Verdicts *recall_shared(Analysis *analysis, const Process *process, Point scan,
                               Question question) {
  if (type_effort_is_none(question.options.types)) return NULL;
  g_autoptr(Verdicts) verdicts = recall(analysis, process, scan, with_all_types(question));
  return verdicts && gets_all_types(question, verdicts) ? g_steal_pointer(&verdicts) : NULL;
}

static Verdicts *unfiltered(Analysis *analysis, const Process *process, Point scan,
                            Question question) {
  Verdicts *known =
      recall(analysis, process, scan, question) ?: recall_shared(analysis, process, scan, question);
  return known ?: judge_and_remember(index_seek(analysis, process, scan), question);
}

/* ---- For one report -------------------------------------------------------------------------- */

/* Gives each row the rule that matches it. A rule may also hide what only its blocks hold, which
 * takes the graph to tell: then this returns a hash of the matches, and else 0. */
static uint64_t match_rows(Verdicts *verdicts, const Process *process, Suppressions *suppressions) {
  uint64_t hash = suppressions_fingerprint(suppressions);
  bool spreads = process_forker(process), could_be_held = false;
  for (guint i = 0; i < verdicts->rows->len; i++) {
    VerdictRow *row = row_at(verdicts, i);
    const Suppression *rule = suppressions_match(suppressions, row->bin.stack, row->verdict);
    row->rule = rule ? rule->number : 0;
    hash = hash_step(hash, row->rule);
    spreads |= rule && suppression_spreads(rule, row->verdict);
    could_be_held |= !rule && row->verdict != VERDICT_REACHABLE;
  }
  return spreads && could_be_held ? hash : 0;
}

static Verdicts *suppressed(Analysis *analysis, const Process *process, Point scan,
                            VerdictOptions options) {
  Verdicts *all = unfiltered(analysis, process, scan,
                             (Question){{options.name_globals, NULL, options.types}, 0});
  uint64_t matches =
      all && options.suppressions ? match_rows(all, process, options.suppressions) : 0;
  if (!matches) return all;
  verdicts_free(all);
  return unfiltered(analysis, process, scan, (Question){options, matches});
}

static Verdicts *keep_selected(Verdicts *verdicts, Filter *filter) {
  guint kept = 0;
  for (guint i = 0; i < verdicts->rows->len; i++)
    if (is_selected(filter, row_at(verdicts, i))) *row_at(verdicts, kept++) = *row_at(verdicts, i);
  g_array_set_size(verdicts->rows, kept);
  return verdicts;
}

Verdicts *verdicts_of(Analysis *analysis, const Process *process, Point point,
                      VerdictOptions options) {
  if (options.suppressions && !suppressions_enter(options.suppressions, process))
    options.suppressions = NULL;
  if (filter_grain(analysis->filter) != GRAIN_BLOCK) {
    Verdicts *all = suppressed(analysis, process, point, options);
    return all ? keep_selected(all, analysis->filter) : NULL;
  }
  Scan scan = process_scan(process, point.scans);
  return judge(index_seek(analysis, process, point), &scan, options, true);
}
