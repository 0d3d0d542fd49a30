#include "leaks/leaks.h"

#include "base/hash.h"
#include "code/packages.h"
#include "index/selection.h"
#include "leaks/known_pools.h"
#include "leaks/leak_doubts.h"

enum { MOST_LINKS = 64 }; /* Of the cycles of one site. */

/* An embedded interpreter's blocks are judged as it shuts down, and its host's later. */
typedef enum { ALL_STACKS, PYTHONS_STACKS, HOSTS_STACKS } Part;

/* One process's share of the report. */
typedef struct {
  Leaks *leaks;
  const Process *process;
  uint32_t first_row;
  Amount unjudged; /* Unchecked or unseen, and not suppressed. */
  Part part;
} Share;

static LeakRow *row_at(const Leaks *leaks, size_t index) {
  return (LeakRow *)leaks->rows.items + index;
}

/* The row of this process that was noted last for the stack, or NULL. */
static LeakRow *latest_row(const Share *share, StackId stack) {
  uint32_t number = *VECTOR_AT(&share->leaks->latest, uint32_t, stack);
  return number > share->first_row ? row_at(share->leaks, number - 1) : NULL;
}

static void note_latest(Leaks *leaks, uint32_t index) {
  *VECTOR_AT(&leaks->latest, uint32_t, row_at(leaks, index)->stack) = index + 1;
}

static bool are_alike(const LeakRow *a, const LeakRow *b) {
  return a->root == b->root && a->type == b->type && a->cycle == b->cycle && a->group == b->group &&
         a->head == b->head && a->verdict == b->verdict && a->runtime == b->runtime &&
         a->unseen == b->unseen && a->skipped == b->skipped;
}

/* Joining only saves room, where many threads share a stack. */
static void add_row(Share *share, const LeakRow *row) {
  Leaks *leaks = share->leaks;
  LeakRow *latest = latest_row(share, row->stack);
  if (latest && are_alike(latest, row)) {
    amount_add(&latest->amount, row->amount);
    return;
  }
  *VECTOR_AT(&leaks->rows, LeakRow, leaks->row_count) = *row;
  note_latest(leaks, leaks->row_count++);
}

static LeakRow row_of_bin(const Share *share, const Bin *bin, Verdict verdict, Amount amount) {
  return (LeakRow){share->process,      .amount = amount,  .stack = bin->stack,
                   .group = bin->group, .heap = bin->heap, .verdict = verdict};
}

static void count(Share *share, const LeakRow *part, Suppression *rule) {
  Leaks *leaks = share->leaks;
  if (rule) {
    amount_add(&rule->hidden, part->amount);
    amount_add(&leaks->suppressed, part->amount);
    return;
  }
  amount_add(&leaks->totals[part->verdict], part->amount);
  if (is_before_attach(share->process, part->heap, part->stack))
    custody_add(&leaks->custody, part->verdict, part->root, part->amount);
  if (part->runtime) amount_add(&leaks->runtime, part->amount);
  if (part->unseen) amount_add(&leaks->unseen, part->amount);
  if (part->unseen || part->verdict == VERDICT_UNCHECKED)
    amount_add(&share->unjudged, part->amount);
  if (!leaks->options.only_leaks || part->verdict <= VERDICT_INDIRECT) add_row(share, part);
}

/* ---- With a scan ----------------------------------------------------------------------------- */

static void count_verdicts(Share *share, const Verdicts *verdicts) {
  Leaks *leaks = share->leaks;
  bool doubted = verdicts->blind;
  if (!leaks->options.only_leaks) g_ptr_array_add(leaks->roots, g_array_ref(verdicts->roots));
  for (guint i = 0; i < verdicts->rows->len; i++) {
    const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
    if (share->part &&
        stack_is_pythons(leaks->analysis->code, row->bin.stack) != (share->part == PYTHONS_STACKS))
      continue;
    LeakRow part = row_of_bin(share, &row->bin, row->verdict, row->amount);
    part.root = verdicts_root(verdicts, row);
    part.type = verdicts_name(verdicts, row->type);
    part.cycle = verdicts_name(verdicts, row->cycle);
    part.head = row->head;
    part.runtime = row->runtime;
    part.unseen = row->verdict == VERDICT_POSSIBLE && !part.root;
    part.skipped = row->skipped;
    count(share, &part,
          row->rule ? suppressions_all(leaks->suppressions)->pdata[row->rule - 1] : NULL);
    doubted |= row->doubted;
  }
  if (!doubted || process_has_unknown_blocks(share->process)) return;
  warnings_add(leaks->analysis->warnings, "In %s, %s cannot be called lost: %s.",
               process_title(share->process).text, verdicts->blind ? "blocks" : "some blocks",
               verdicts->doubt);
}

/* Counts the selected blocks, but for those that a scan has judged. */
static void count_unchecked(Share *share, Point point, bool was_scanned) {
  Suppressions *suppressions = share->leaks->suppressions;
  g_autoptr(GArray) rows = index_live(share->leaks->analysis, share->process, point);
  bool may_suppress = suppressions_enter(suppressions, share->process);
  FOR_EACH_ROW(row, rows) {
    bool gets_verdicts = whole_heap(row->bin.heap) == HEAP_MALLOC || row->bin.heap == HEAP_STACKS;
    if ((was_scanned && gets_verdicts) || !row->counts.live.blocks) continue;
    LeakRow part = row_of_bin(share, &row->bin, VERDICT_UNCHECKED, row->counts.live);
    count(share, &part,
          may_suppress ? suppressions_match(suppressions, row->bin.stack, VERDICT_UNCHECKED)
                       : NULL);
  }
}

static void note_leaked(Share *share, Amount before) {
  Leaks *leaks = share->leaks;
  Amount leaked = leaks_leaked(leaks);
  amount_subtract(&leaked, before);
  if (!leaked.blocks) return;
  if (leaks->leaking++ && leaked.bytes <= leaks->worst_bytes) return;
  leaks->worst = share->process;
  leaks->worst_bytes = leaked.bytes;
}

static bool leaves_a_host(const Share *share, Scan scan) {
  Point point;
  return scan.info->trigger == SCAN_AT_PYTHON_END &&
         !scan_ends_program(share->process, scan.info) &&
         next_wanted_scan(share->leaks->analysis, share->process, share->leaks->options.at, &scan,
                          &point);
}

/* Returns whether the scan is whole. */
static bool count_scan(Share *share, const Scan *scan, Point point) {
  Leaks *leaks = share->leaks;
  const Filter *filter = leaks->analysis->filter;
  g_autoptr(Verdicts) verdicts =
      verdicts_of(leaks->analysis, share->process, point,
                  (VerdictOptions){!leaks->options.only_leaks, leaks->suppressions, leaks->effort});
  if (!verdicts) return false;
  count_verdicts(share, verdicts);
  if (share->part == PYTHONS_STACKS) return true;
  const char *why =
      share->unjudged.blocks ? verdicts->doubt : "only blocks from malloc get verdicts";
  if (filter_heap_kind(filter) != ON_MALLOC) count_unchecked(share, point, true);
  leaks_doubt_unjudged(leaks, share->process, share->unjudged, why);
  if (verdicts->blind && process_joined_late(share->process))
    leaks_doubt_old_heap(leaks, share->process, verdicts->doubt);
  leaks_doubt_known_pools(leaks, share->process, point, verdicts);
  leaks_doubt_later_pythons(leaks, share->process, scan->info);
  leaks->judged++;
  leaks->scanned++;
  if (scan_ends_program(share->process, scan->info)) return true;
  leaks->at_snapshot++;
  bool is_last_word =
      scan->info->trigger == SCAN_AT_DETACH && share->process->image->end.how == ENDING_DETACHED;
  if (!leaks->options.at && !is_last_word)
    leaks_doubt_later_blocks(leaks, share->process, verdicts);
  return true;
}

/* ---- The whole ------------------------------------------------------------------------------- */

/* Any lost row of the head's stack will do. A filter may have left out all of them. */
static void hang_under_heads(const Share *share) {
  Leaks *leaks = share->leaks;
  for (uint32_t i = share->first_row; i < leaks->row_count; i++)
    if (row_at(leaks, i)->verdict == VERDICT_LOST) note_latest(leaks, i);
  for (uint32_t i = share->first_row; i < leaks->row_count; i++) {
    LeakRow *row = row_at(leaks, i);
    LeakRow *head = row->verdict == VERDICT_INDIRECT ? latest_row(share, row->head) : NULL;
    if (!head || head->verdict != VERDICT_LOST) continue;
    row->next_held = head->next_held;
    head->next_held = i + 1;
  }
}

static const LeakRow *next_held(const Leaks *leaks, const LeakRow *row) {
  return row->next_held ? row_at(leaks, row->next_held - 1) : NULL;
}

/* Returns whether the process has been judged. */
static bool count_scans(Share *share) {
  const Leaks *leaks = share->leaks;
  Scan scan = {0};
  for (Point point;
       next_wanted_scan(leaks->analysis, share->process, leaks->options.at, &scan, &point);) {
    if (leaves_a_host(share, scan)) {
      share->part = PYTHONS_STACKS;
      share->part = count_scan(share, &scan, point) ? HOSTS_STACKS : ALL_STACKS;
    } else if (count_scan(share, &scan, point)) {
      return true;
    }
  }
  return false;
}

static void count_process(Leaks *leaks, const Arrival *arrival) {
  Share share = {leaks, arrival->process, .first_row = leaks->row_count};
  Amount before = leaks_leaked(leaks);
  bool judged = count_scans(&share);
  note_leaked(&share, before);
  if (!judged) {
    count_unchecked(&share, arrival->point, false);
    leaks_doubt_unscanned(leaks, share.process, arrival->point, share.unjudged);
  }
  hang_under_heads(&share);
}

static guint hash_root(const void *root) {
  return (guint)hash_step(((const Root *)root)->address, ((const Root *)root)->tid);
}

static gboolean roots_are_same(const void *a, const void *b) { return same_root(a, b); }

static uint32_t number_root(GHashTable *numbers, const Root *root) {
  if (!g_hash_table_contains(numbers, root))
    g_hash_table_insert(numbers, (void *)root, GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
  return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, root));
}

/* Blocks from before an attach have no stack, and are told apart by their root. */
static uint32_t kind_of_site(const LeakRow *row, GHashTable *root_numbers) {
  bool goes_by_root = row->root && is_before_attach(row->process, row->heap, row->stack);
  uint32_t root = goes_by_root ? number_root(root_numbers, row->root) : 0;
  return root << 2 | (uint32_t)row->runtime << 1 | row->unseen;
}

SitePart leak_row_part(const LeakRow *row) {
  return (SitePart){row->process,          row->stack,
                    .amount = row->amount, .weight = row->amount.bytes,
                    .order = row->group,   .heap = row->heap};
}

static void rank_sites(Leaks *leaks) {
  g_autoptr(GHashTable) root_numbers = g_hash_table_new(hash_root, roots_are_same);
  for (uint32_t i = 0; i < leaks->row_count; i++) {
    const LeakRow *row = row_at(leaks, i);
    SitePart part = leak_row_part(row);
    part.kind = kind_of_site(row, root_numbers);
    part.row = i;
    for (const LeakRow *held = row;
         row->verdict == VERDICT_LOST && (held = next_held(leaks, held));)
      part.weight += held->amount.bytes;
    site_list_add(&leaks->sites[row->verdict], part);
  }
  for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
    site_list_rank(&leaks->sites[verdict], leaks->analysis->code, leaks->options.limit);
}

static void prepare(void *self, const ProcessState *state, const Scan *scan) {
  const Leaks *leaks = self;
  const LeakOptions *options = &leaks->options;
  if (scan_is_wanted(state->process, scan, options->at) &&
      filter_grain(state->analysis->filter) != GRAIN_BLOCK)
    verdicts_prepare(state, (VerdictOptions){!options->only_leaks, NULL, leaks->effort});
}

static Leaks *find_with(Analysis *analysis, const LeakOptions *options, TypeEffort effort,
                        GError **error) {
  Suppressions *suppressions = suppressions_new(analysis, options->suppressions, error);
  if (!suppressions) return NULL;
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  g_autoptr(Leaks) leaks = g_new(Leaks, 1);
  *leaks = (Leaks){.analysis = analysis,
                   .processes = processes->len,
                   .worst = processes->pdata[0],
                   .roots = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                   .suppressions = suppressions,
                   .options = *options,
                   .effort = effort};
  index_update(analysis, &(ScanVisitor){leaks, prepare});
  g_autoptr(GArray) arrivals =
      index_arrivals(analysis, options->at ?: &(Moment){.kind = MOMENT_END}, error);
  if (!arrivals) return NULL;
  evidence_examine_recording(&leaks->evidence, analysis,
                             options->at && options->at->kind != MOMENT_END);
  FOR_EACH_ARRIVAL(arrival, arrivals) count_process(leaks, arrival);
  vector_clear(&leaks->latest);
  leaks_doubt_recording(leaks);
  leaks->evidence.trouble_bytes = MAX(leaks_leaked(leaks).bytes, leaks->leaking > 0);
  rank_sites(leaks);
  return g_steal_pointer(&leaks);
}

static const LeakRow *row_of_part(const Leaks *leaks, const Site *site, size_t part) {
  return row_at(leaks, site->parts[part].row);
}

/* Adds the stacks of the first `most` sites. Returns whether any of their blocks were skipped. */
static bool add_shown_stacks(const Leaks *leaks, Verdict verdict, size_t most, GHashTable *stacks) {
  const SiteList *list = &leaks->sites[verdict];
  bool skipped = false;
  for (const Site *site = list->sites; site < list->sites + MIN(list->count, most); site++)
    for (size_t i = 0; i < site->part_count; i++) {
      g_hash_table_add(stacks, GUINT_TO_POINTER(site->parts[i].stack));
      skipped |= row_of_part(leaks, site, i)->skipped;
    }
  return skipped;
}

/* Suppressions, and stacks that read the same, can bring a smaller stack into the list. */
Leaks *leaks_find(Analysis *analysis, const LeakOptions *options, GError **error) {
  size_t others = options->is_brief ? HARMLESS_SITES_SHOWN : options->limit;
  TypeEffort effort =
      options->only_leaks ? (TypeEffort){0} : type_effort_for(analysis, options->limit, others);
  Leaks *leaks = find_with(analysis, options, effort, error);
  if (!leaks) return NULL;
  g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
  bool skipped = false;
  for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
    if (verdict != VERDICT_INDIRECT || !options->is_brief)
      skipped |= add_shown_stacks(leaks, verdict,
                                  verdict == VERDICT_LOST ? effort.lost : effort.others, shown);
  if (!skipped) return leaks;
  leaks_free(leaks);
  effort.stacks = shown;
  return find_with(analysis, options, effort, error);
}

void leaks_free(Leaks *leaks) {
  custody_clear(&leaks->custody);
  for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
    site_list_clear(&leaks->sites[verdict]);
  vector_clear(&leaks->rows);
  g_ptr_array_unref(leaks->roots);
  evidence_clear(&leaks->evidence);
  suppressions_free(leaks->suppressions);
  g_free(leaks);
}

Amount leaks_leaked(const Leaks *leaks) {
  Amount leaked = leaks->totals[VERDICT_LOST];
  amount_add(&leaked, leaks->totals[VERDICT_INDIRECT]);
  return leaked;
}

const LeakRow *leaks_next_leaked(const Leaks *leaks, const LeakRow *row) {
  for (size_t i = row ? (size_t)(row - row_at(leaks, 0)) + 1 : 0; i < leaks->row_count; i++)
    if (row_at(leaks, i)->verdict <= VERDICT_INDIRECT) return row_at(leaks, i);
  return NULL;
}

const LeakRow *leaks_site_facts(const Leaks *leaks, const Site *site) {
  return row_of_part(leaks, site, 0);
}

Holders leaks_site_holders(const Leaks *leaks, const Site *site) {
  Holders holders = {0};
  for (size_t i = 0; i < site->part_count; i++) {
    const LeakRow *row = row_of_part(leaks, site, i);
    if (row->root) holders_add(&holders, row->root, row->amount.bytes);
  }
  holders_rank(&holders);
  return holders;
}

TypeShares leaks_site_types(const Leaks *leaks, const Site *site) {
  TypeShares types = {0};
  for (size_t i = 0; i < site->part_count; i++)
    type_shares_add(&types, (TypeShare){row_of_part(leaks, site, i)->type, site->parts[i].amount});
  return types;
}

static void add_links(GPtrArray *links, const char *cycle) {
  g_auto(GStrv) more = g_strsplit(cycle, "\n", -1);
  for (char **link = more; *link && links->len < MOST_LINKS; link++)
    if (!g_ptr_array_find_with_equal_func(links, *link, g_str_equal, NULL))
      g_ptr_array_add(links, g_strdup(*link));
}

GStrv leaks_site_cycle(const Leaks *leaks, const Site *site) {
  GPtrArray *links = g_ptr_array_new();
  for (size_t i = 0; i < site->part_count; i++) {
    const char *cycle = row_of_part(leaks, site, i)->cycle;
    if (cycle) add_links(links, cycle);
  }
  g_ptr_array_add(links, NULL);
  return (GStrv)g_ptr_array_free(links, links->len == 1);
}

void leaks_site_holdings(const Leaks *leaks, const Site *site, size_t limit, SiteList *held) {
  for (size_t i = 0; i < site->part_count; i++)
    for (const LeakRow *row = row_of_part(leaks, site, i); (row = next_held(leaks, row));)
      site_list_add(held, leak_row_part(row));
  site_list_rank(held, leaks->analysis->code, limit);
}
