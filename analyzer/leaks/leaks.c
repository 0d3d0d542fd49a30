#include "leaks/leaks.h"

#include "base/hash.h"
#include "leaks/doubts.h"
#include "leaks/suppressed.h"

/* One process's share of the work. */
typedef struct {
  Leaks *leaks;
  const Process *process;
  bool judged;
  bool has_snapshot;
  GHashTable *rows; /* LeakRow *, by its key fields. */
  LeakRow *latest;
} Inquiry;

static guint hash_row(const void *element) {
  const LeakRow *row = element;
  return (guint)hash_step((uint64_t)row->stack << 32 | row->head, (uint64_t)row->verdict << 60);
}

static gboolean same_key(const void *a, const void *b) {
  const LeakRow *first = a;
  const LeakRow *second = b;
  return first->stack == second->stack && first->head == second->head &&
         first->verdict == second->verdict && first->runtime == second->runtime &&
         first->unseen == second->unseen;
}

static LeakRow *find_row(Inquiry *inquiry, const LeakRow *key) {
  if (inquiry->latest && same_key(inquiry->latest, key)) return inquiry->latest;
  LeakRow *row = g_hash_table_lookup(inquiry->rows, key);
  if (!row) {
    row = g_memdup2(key, sizeof *key);
    row->process = inquiry->process;
    g_hash_table_add(inquiry->rows, row);
    g_ptr_array_add(inquiry->leaks->rows, row);
  }
  return inquiry->latest = row;
}

static void count(Inquiry *inquiry, const LeakRow *key, const Block *block, Suppression *rule) {
  Leaks *leaks = inquiry->leaks;
  Amount amount = block_amount(inquiry->process, block);
  if (rule) {
    amount_add(&rule->hidden, amount);
    amount_add(&leaks->suppressed, amount);
    return;
  }
  amount_add(&leaks->totals[key->verdict], amount);
  if (key->runtime) amount_add(&leaks->runtime, amount);
  if (key->unseen) amount_add(&leaks->unseen, amount);
  if (key->verdict == VERDICT_UNCHECKED && inquiry->process->image->end.how != ENDING_EXEC) {
    amount_add(&leaks->abandoned, amount);
    leaks->abandoner = inquiry->process;
  }
  if (leaks->options.only_leaks && key->verdict > VERDICT_INDIRECT) return;
  LeakRow *row = find_row(inquiry, key);
  amount_add(&row->amount, amount);
  row->several_roots |= !same_root(&row->root, &key->root);
}

static bool is_runtime_block(const Leaks *leaks, const Root *root, const Block *block) {
  if (root->kind != ROOT_LOADER && !(root->kind == ROOT_GLOBAL && root->module->runtime))
    return false;
  const Module *module = allocating_module(leaks->analysis->code, block->stack);
  return module && module->runtime;
}

static LeakRow key_of(const Leaks *leaks, const Retention *retention, Node node, Node origin) {
  const Block *block = retention->blocks[node];
  const Root *root = retention_root(retention, origin);
  LeakRow key = {.stack = block->stack,
                 .verdict = retention_verdict(retention, node),
                 .runtime = root && is_runtime_block(leaks, root, block),
                 .root = root ? *root : (Root){.kind = ROOT_NONE}};
  key.unseen = key.verdict == VERDICT_POSSIBLE && !root;
  if (key.verdict == VERDICT_INDIRECT) key.head = retention->blocks[origin]->stack;
  return key;
}

static void count_judged(Inquiry *inquiry, const Retention *retention) {
  Leaks *leaks = inquiry->leaks;
  g_autofree Node *origins = marking_origins(&retention->marking, NULL);
  g_autofree Suppression **rules = suppressions_enter(leaks->suppressions, inquiry->process)
                                       ? find_suppressed(retention, leaks->suppressions)
                                       : NULL;
  bool doubted = false;
  for (Node node = 0; node < retention->graph.block_count; node++) {
    if (!retention_selects(retention, node)) continue;
    LeakRow key = key_of(leaks, retention, node, origins[node]);
    count(inquiry, &key, retention->blocks[node], rules ? rules[node] : NULL);
    doubted |= retention->marking.marks[node] == MARK_UNSEEN;
  }
  if (!doubted && !retention->blind) return;
  if (!leaks->doubt) leaks->doubt = retention->doubt;
  warnings_add(leaks->analysis->warnings, "In %s, %s cannot be called lost: %s.",
               process_title(inquiry->process).text, retention->blind ? "blocks" : "some blocks",
               retention->doubt);
}

/* Counts the selected blocks, but for those of `judged_heap`. Returns whether there were any. */
static bool count_unchecked(Inquiry *inquiry, const Live *live, HeapId judged_heap) {
  Suppressions *suppressions = inquiry->leaks->suppressions;
  bool may_suppress = suppressions_enter(suppressions, inquiry->process);
  bool any = false;
  LiveIterator blocks = live_blocks(live, LIVE_SELECTED);
  for (const Block *block; (block = live_next(&blocks));) {
    if (block->heap == judged_heap) continue;
    LeakRow key = {.stack = block->stack, .verdict = VERDICT_UNCHECKED, .root.kind = ROOT_NONE};
    count(inquiry, &key, block,
          may_suppress ? suppressions_match(suppressions, block->stack) : NULL);
    any = true;
  }
  return any;
}

static void note_leaked(Inquiry *inquiry, Amount before) {
  Leaks *leaks = inquiry->leaks;
  Amount leaked = leaks_leaked(leaks);
  amount_subtract(&leaked, before);
  if (!leaked.blocks) return;
  if (leaks->leaking++ && leaked.bytes <= leaks->worst_bytes) return;
  leaks->worst = inquiry->process;
  leaks->worst_bytes = leaked.bytes;
}

static void on_scan(void *state, const Process *process, const Live *live, const Scan *scan) {
  Inquiry *inquiry = state;
  Leaks *leaks = inquiry->leaks;
  inquiry->has_snapshot |= scan->info->trigger != SCAN_AT_EXIT;
  if (inquiry->judged || !scan_is_wanted(process, scan, leaks->options.at)) return;
  leaks->at_snapshot += scan->info->trigger != SCAN_AT_EXIT;
  /* A forked child often has no block of its own, and a large graph of inherited ones. */
  inquiry->judged = !process->totals.live.blocks && !why_blocks_are_missing(process);
  if (inquiry->judged) return;
  g_autoptr(Retention) retention =
      retention_new(leaks->analysis, process, live, scan, !leaks->options.only_leaks);
  inquiry->judged = retention || (leaks->options.at && leaks->options.at->kind == MOMENT_SNAPSHOT);
  if (!retention) {
    if (inquiry->judged) leaks->unscanned += count_unchecked(inquiry, live, NO_HEAP);
    return;
  }

  Amount before = leaks_leaked(leaks);
  count_judged(inquiry, retention);
  note_leaked(inquiry, before);

  if (!filter_is_default(leaks->analysis->filter) && count_unchecked(inquiry, live, HEAP_MALLOC) &&
      !leaks->doubt)
    leaks->doubt = "only blocks from malloc get verdicts";
}

static const char *why_unscanned(const Inquiry *inquiry) {
  const Moment *at = inquiry->leaks->options.at;
  const Image *image = inquiry->process->image;
  if (process_sampled(inquiry->process)) return why_blocks_are_missing(inquiry->process);
  if (at && at->kind != MOMENT_END) return "no scan was made at that moment";
  if (image->end.how == ENDING_UNTRACED) return "it could not be traced";
  if (image->end.how == ENDING_RUNNING)
    return "it is still running, and `heapledger snapshot PID` has not scanned it";
  if (image->header.flags & PROCESS_NO_EXIT_SCAN) return "it was recorded with --no-scan";
  if (image->end.how == ENDING_EXEC) return "exec replaced it before any scan";
  if (image->end.how == ENDING_SUDDEN) return "it ended suddenly, before any scan";
  return "the recording has no whole scan of it";
}

static void on_moment(void *state, const Process *process, const Live *live, size_t index) {
  (void)index;
  Inquiry *inquiry = state;
  Leaks *leaks = inquiry->leaks;
  if (inquiry->judged || (leaks->options.at && leaks->options.at->kind == MOMENT_SNAPSHOT)) return;
  inquiry->judged = true;
  if (!count_unchecked(inquiry, live, NO_HEAP) && process_complete(process)) return;
  leaks->unscanned++;
  if (!leaks->doubt) leaks->doubt = why_unscanned(inquiry);
  if (leaks->options.only_leaks) return;
  warnings_add(leaks->analysis->warnings, "The blocks of %s are unchecked: %s.%s",
               process_title(process).text, why_unscanned(inquiry),
               inquiry->has_snapshot ? " Try --at snapshot:1." : "");
}

static void *on_begin(void *self, const Process *process, const Live *live) {
  (void)live;
  Leaks *leaks = self;
  if (!leaks->processes++) leaks->worst = process;
  Inquiry *inquiry = g_new(Inquiry, 1);
  *inquiry = (Inquiry){leaks, process, .rows = g_hash_table_new(hash_row, same_key)};
  return inquiry;
}

/* A filter may have left out the head. */
static void hang_under_head(const Inquiry *inquiry, LeakRow *row) {
  LeakRow *head =
      g_hash_table_lookup(inquiry->rows, &(LeakRow){.stack = row->head, .verdict = VERDICT_LOST});
  if (!head) return;
  amount_add(&head->held, row->amount);
  row->next_held = head->next_held;
  head->next_held = row;
}

static void on_end(void *state, const Process *process, const Live *live) {
  (void)process, (void)live;
  Inquiry *inquiry = state;
  GHashTableIter rows;
  g_hash_table_iter_init(&rows, inquiry->rows);
  for (LeakRow *row; g_hash_table_iter_next(&rows, (void **)&row, NULL);)
    if (row->verdict == VERDICT_INDIRECT) hang_under_head(inquiry, row);
  g_hash_table_unref(inquiry->rows);
  g_free(inquiry);
}

Observer leaks_observer(Leaks *leaks) {
  static const Moment end = {.kind = MOMENT_END};
  return (Observer){.self = leaks,
                    .begin = on_begin,
                    .end = on_end,
                    .scan = on_scan,
                    .moments = leaks->options.at ? leaks->options.at : &end,
                    .moment_count = 1,
                    .moment = on_moment};
}

Leaks *leaks_new(Analysis *analysis, const LeakOptions *options, GError **error) {
  Suppressions *suppressions = suppressions_new(analysis, options->suppressions, error);
  if (!suppressions) return NULL;
  Leaks *leaks = g_new(Leaks, 1);
  *leaks = (Leaks){.analysis = analysis,
                   .rows = g_ptr_array_new_with_free_func(g_free),
                   .suppressions = suppressions,
                   .options = *options};
  return leaks;
}

void leaks_free(Leaks *leaks) {
  for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
    site_list_clear(&leaks->sites[verdict]);
  g_ptr_array_unref(leaks->rows);
  suppressions_free(leaks->suppressions);
  g_free(leaks);
}

void leaks_finish(Leaks *leaks, size_t limit) {
  for (guint i = 0; i < leaks->rows->len; i++) {
    const LeakRow *row = leaks->rows->pdata[i];
    uint32_t kind = (uint32_t)row->runtime << 1 | row->unseen;
    site_list_add(&leaks->sites[row->verdict],
                  (SitePart){row->process, row->stack, kind, row->amount,
                             row->amount.bytes + row->held.bytes, i});
  }
  for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
    site_list_rank(&leaks->sites[verdict], leaks->analysis->code, limit);
}

Amount leaks_leaked(const Leaks *leaks) {
  Amount leaked = leaks->totals[VERDICT_LOST];
  amount_add(&leaked, leaks->totals[VERDICT_INDIRECT]);
  return leaked;
}

LeakRow leaks_site_facts(const Leaks *leaks, const Site *site) {
  LeakRow facts = *(const LeakRow *)leaks->rows->pdata[site->parts[0].row];
  for (size_t i = 1; i < site->part_count; i++) {
    const LeakRow *row = leaks->rows->pdata[site->parts[i].row];
    facts.several_roots |= row->several_roots || !same_root(&row->root, &facts.root);
    amount_add(&facts.held, row->held);
  }
  facts.amount = site->amount;
  return facts;
}

void leaks_site_holdings(const Leaks *leaks, const Site *site, size_t limit, SiteList *held) {
  for (size_t i = 0; i < site->part_count; i++) {
    const LeakRow *head = leaks->rows->pdata[site->parts[i].row];
    for (const LeakRow *row = head->next_held; row; row = row->next_held)
      site_list_add_amount(held, row->process, row->stack, row->amount);
  }
  site_list_rank(held, leaks->analysis->code, limit);
}
