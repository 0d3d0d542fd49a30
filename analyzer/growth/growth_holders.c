#include "growth/growth_holders.h"

#include "leaks/holders.h"
#include "leaks/verdicts.h"

/* A site, as one scan saw it. */
typedef struct {
  unsigned scan; /* Its number, or 0 if none saw the site. */
  bool at_exit, at_python_end;
  uint64_t bytes, lost_bytes;
  Holders holders;
} Held;

static void held_clear(void *held) { holders_clear(&((Held *)held)->holders); }

typedef struct {
  Growth *growth;
  GHashTable *verdicts; /* By ScanInfo *. NULL for a scan that cannot be used. */
  TypeEffort effort;
} Finder;

static void free_verdicts(void *verdicts) {
  if (verdicts) verdicts_free(verdicts);
}

static const Verdicts *verdicts_at(Finder *finder, const Process *process, Scan scan) {
  Analysis *analysis = finder->growth->analysis;
  Point point;
  if (!g_hash_table_contains(finder->verdicts, scan.info) &&
      index_scan_point(analysis, process, scan.number, &point))
    g_hash_table_insert(
        finder->verdicts, (void *)scan.info,
        verdicts_of(analysis, process, point, (VerdictOptions){true, NULL, finder->effort}));
  return g_hash_table_lookup(finder->verdicts, scan.info);
}

/* Adds to a set all that grew together, of which the site shows one. */
static void add_stacks(GHashTable *stacks, const Growth *growth, const Site *site) {
  for (const SitePart *part = site->parts; part < site->parts + site->part_count; part++) {
    const GrowthDetail *detail = &g_array_index(growth->details, GrowthDetail, part->row);
    g_hash_table_add(stacks, GUINT_TO_POINTER(part->stack));
    for (uint32_t i = detail->first_member; i < detail->end_member; i++)
      g_hash_table_add(stacks, GUINT_TO_POINTER(g_array_index(growth->members, StackId, i)));
  }
}

static Held look_at(Finder *finder, const Site *site, GHashTable *stacks, Scan scan) {
  const Verdicts *verdicts = verdicts_at(finder, site->process, scan);
  Held held = {scan.number, .at_exit = scan.info->trigger == SCAN_AT_EXIT,
               .at_python_end = scan.info->trigger == SCAN_AT_PYTHON_END};
  for (guint i = 0; verdicts && i < verdicts->rows->len; i++) {
    const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
    if (!g_hash_table_contains(stacks, GUINT_TO_POINTER(row->bin.stack))) continue;
    const Root *root = verdicts_root(verdicts, row);
    held.bytes += row->amount.bytes;
    if (row->verdict <= VERDICT_INDIRECT) held.lost_bytes += row->amount.bytes;
    if (root && root->kind != ROOT_PYTHON_REMAINS)
      holders_add(&held.holders, root, row->amount.bytes);
  }
  holders_rank(&held.holders);
  return held;
}

/* What is left of a site after its container is destroyed says nothing about that container. Nor
 * does a scan in which most of the site has neither a holder nor a verdict. */
static bool is_telling(const Held *held, const GrowthDetail *detail, uint64_t time) {
  bool while_growing = !held->at_exit && time <= detail->end_time;
  return held->holders.bytes + held->lost_bytes > held->bytes / 2 &&
         (while_growing || held->bytes >= detail->reached_bytes / 2);
}

/* Each scan costs a graph, so it tries only the last, and those around the end of the growth. */
static Held find_held(Finder *finder, const Site *site) {
  const Process *process = site->process;
  GrowthDetail detail = growth_detail(finder->growth, site);
  unsigned last = process->image->scans->len, before_end = last;
  while (before_end && process_scan(process, before_end).info->time > detail.end_time) before_end--;
  g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
  add_stacks(stacks, finder->growth, site);
  for (unsigned number = last; number && number + 1 >= before_end;
       number = MIN(number - 1, before_end + 1)) {
    Scan scan = process_scan(process, number);
    if (scan.info->time < detail.start_time) break;
    Held held = look_at(finder, site, stacks, scan);
    if (is_telling(&held, &detail, scan.info->time)) return held;
    held_clear(&held);
  }
  return (Held){0};
}

void growth_find_holders(Growth *growth) {
  if (growth->held) return;
  g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
  for (size_t i = 0; i < growth->sites.count; i++)
    add_stacks(shown, growth, &growth->sites.sites[i]);
  g_autoptr(GHashTable) verdicts = g_hash_table_new_full(NULL, NULL, NULL, free_verdicts);
  Finder finder = {growth, verdicts, {.stacks = growth->only_roots ? NULL : shown}};
  growth->held = g_array_new(false, false, sizeof(Held));
  g_array_set_clear_func(growth->held, held_clear);
  for (const Site *site = growth->sites.sites; growth->held->len < growth->sites.count; site++) {
    Held held = whole_heap(site->heap) == HEAP_MALLOC ? find_held(&finder, site) : (Held){0};
    g_array_append_val(growth->held, held);
  }
}

/* ---- Views ----------------------------------------------------------------------------------- */

static const Held *held_of(const Growth *growth, const Site *site) {
  return growth->held ? &g_array_index(growth->held, Held, site - growth->sites.sites) : NULL;
}

/* How to get a scan that would tell, or NULL if there is one or none could. */
static char *advice_for(const Site *site, const Held *held) {
  const Process *process = site->process;
  if (held->scan || whole_heap(site->heap) != HEAP_MALLOC) return NULL;
  if (process_sampled(process))
    return g_strdup("To see what holds it, record without --sample, and run "
                    "`heapledger snapshot PID` while it grows.");
  if (process_is_running(process))
    return g_strdup_printf("To see what holds it, run `heapledger snapshot %u` and ask again.",
                           process->pid);
  return g_strdup("No scan saw what holds it. Record again, and run `heapledger snapshot PID` "
                  "while it grows.");
}

char *growth_describe_holder(const Growth *growth, const Site *site) {
  const Held *held = held_of(growth, site);
  if (!held || !held->scan) return NULL;
  uint64_t most = MAX(held->lost_bytes, held->holders.main.bytes);
  ShortText share = format_percent(most, held->bytes);
  if (most == held->lost_bytes) return g_strdup_printf("%s of it is lost.", share.text);
  g_autofree char *root = root_describe(growth->analysis, &held->holders.main.root);
  return g_strdup_printf("%s of it is held from %s.", share.text, root);
}

void growth_print_holders(const Growth *growth, const Site *site, View *view) {
  const Held *held = held_of(growth, site);
  if (!held) return;
  g_autofree char *advice = advice_for(site, held);
  if (advice) print_paragraph(STYLE_DIM, "    %s", advice);
  g_autofree char *when = held->at_exit         ? g_strdup("At exit, ")
                          : held->at_python_end ? g_strdup("As Python shut down, ")
                                                : g_strdup_printf("At snapshot %u, ", held->scan);
  if (held->lost_bytes)
    print_paragraph(STYLE_BAD, "    %s%s of it is lost.", when,
                    format_percent(held->lost_bytes, held->bytes).text);
  holders_print(&held->holders, view, held->lost_bytes ? "The rest is " : when);
}

void growth_write_holders(const Growth *growth, const Site *site, View *view) {
  const Held *held = held_of(growth, site);
  if (!held) return;
  JsonOut *out = &view->json;
  g_autofree char *advice = advice_for(site, held);
  holders_write_json(&held->holders, view);
  json_out_value(out, "scan", held->scan ? json_integer(held->scan) : NULL);
  json_out_value(out, "lost_bytes", held->scan ? json_integer((json_int_t)held->lost_bytes) : NULL);
  json_out_string(out, "holder_advice", advice);
}
