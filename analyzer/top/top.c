#include "top/top.h"

#include "base/error.h"
#include "replay/stack_rows.h"

static void add_part(Top *top, const Process *process, StackId stack, uint32_t kind,
                     Amount amount) {
  if (!amount.blocks) return;
  site_list_add(&top->sites, (SitePart){.process = process,
                                        .stack = stack,
                                        .kind = kind,
                                        .amount = amount,
                                        .weight = measure_weight(top->query.by, amount)});
  if (kind == TOP_DECLINE) amount_add(&top->decline, amount);
}

static void visit_site(void *self, const Process *process, StackId stack,
                       const SiteTotals *totals) {
  Top *top = self;
  add_part(top, process, stack, TOP_ORDINARY, measure_amount(top->query.by, totals));
}

static bool tally_sites(Top *top, Analysis *analysis, GError **error) {
  g_autoptr(SiteTally) tally = site_tally_new(visit_site, top);
  site_tally_stop_at(tally, top->query.at);
  Observer observer = site_tally_observer(tally);
  return replay(analysis, &observer, 1, error);
}

/* ---- Sites of chosen blocks ---------------------------------------------------------------- */

typedef struct {
  Top *top;
  StackRows rows; /* An Amount for each kind. */
} Choice;

static void begin_process(void *self, const Process *process G_GNUC_UNUSED) {
  stack_rows_enter(&((Choice *)self)->rows);
}

static void count_block(void *self, const Process *process, const Block *block,
                        const Release *release, int sign) {
  Choice *choice = self;
  const TopQuery *query = &choice->top->query;
  bool freed = release && (release->kind == RELEASE_FREE || release->kind == RELEASE_SPLIT);
  if ((query->freed_by && !freed) ||
      (query->by == MEASURE_TEMPORARY && !(freed && release->temporary)))
    return;
  Amount *amounts = stack_rows_get(&choice->rows, query->freed_by ? release->stack : block->stack);
  Amount amount = block_amount(process, block);
  if (release) amount.bytes -= release->kept_bytes;
  amount_add(&amounts[sign < 0 ? TOP_DECLINE : TOP_ORDINARY], amount);
}

static void end_process(void *self, const Process *process) {
  Choice *choice = self;
  for (size_t i = 0; i < stack_rows_count(&choice->rows); i++) {
    StackId stack = NO_STACK;
    const Amount *amounts = stack_rows_at(&choice->rows, i, &stack);
    for (uint32_t kind = 0; kind <= TOP_DECLINE; kind++)
      add_part(choice->top, process, stack, kind, amounts[kind]);
  }
  stack_rows_leave(&choice->rows);
}

static bool has_free_stacks(const Analysis *analysis) {
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    if (analysis_process(analysis, upid)->image->header.flags & PROCESS_FREE_STACKS) return true;
  return false;
}

static bool choose_blocks(Top *top, Analysis *analysis, GError **error) {
  if (top->query.freed_by && !has_free_stacks(analysis))
    return fail(error,
                "the recording does not say who freed its blocks; record with --free-stacks");
  Choice choice = {.top = top};
  stack_rows_init(&choice.rows, (TOP_DECLINE + 1) * sizeof(Amount));
  LifetimeVisitor visitor = {&choice, begin_process, end_process, count_block};
  bool done = lifetime_visit(analysis, &top->query.lifetime, &visitor, error);
  stack_rows_clear(&choice.rows);
  return done;
}

bool top_compute(Top *top, Analysis *analysis, GError **error) {
  bool chooses = top->query.lifetime.rule || top->query.freed_by;
  if (!(chooses ? choose_blocks : tally_sites)(top, analysis, error)) return false;
  site_list_rank(&top->sites, analysis->code, top->query.limit);
  return true;
}

void top_clear(Top *top) { site_list_clear(&top->sites); }

/* ---- Views --------------------------------------------------------------------------------- */

/* The rule's meaning, with the user's moments in place of A to D. */
static char *describe_lifetime(const LifetimeQuery *query) {
  GString *text = g_string_new(NULL);
  for (const char *at = query->rule->meaning; *at; at++) {
    g_autofree char *moment =
        g_ascii_isupper(*at) ? moment_describe(&query->markers[*at - 'A']) : NULL;
    g_string_append_len(text, moment ?: at, moment ? -1 : 1);
  }
  return g_string_free(text, false);
}

static char *describe_blocks(const Top *top, const View *view) {
  const TopQuery *query = &top->query;
  if (query->lifetime.rule) return describe_lifetime(&query->lifetime);
  g_autofree char *moment = moment_describe(query->at ?: &(Moment){.kind = MOMENT_END});
  g_autofree char *until = query->at ? g_strconcat(" up to ", moment, NULL) : g_strdup("");
  if (query->by == MEASURE_LIVE) return g_strconcat("live at ", moment, NULL);
  if (query->by == MEASURE_PEAK)
    return g_strconcat(view_has_many_processes(view) ? "live at each process's peak"
                                                     : "live at the peak",
                       until, NULL);
  if (query->by == MEASURE_TEMPORARY)
    return g_strconcat("freed before their thread allocated again", until, NULL);
  return g_strconcat(query->freed_by ? "freed" : "allocated", until, NULL);
}

static void print_site(const Top *top, View *view, size_t index) {
  const Site *site = &top->sites.sites[index];
  putchar('\n');
  if (site->kind == TOP_DECLINE) print_paragraph(STYLE_GOOD, "Declined by:");
  view_print_site(view, site, index + 1,
                  measure_counts_blocks(top->query.by) ? 0 : top->sites.total.bytes);
}

void top_print(const Top *top, View *view) {
  const SiteList *list = &top->sites;
  g_autofree char *blocks = describe_blocks(top, view);
  Amount total = list->total;
  amount_subtract(&total, top->decline);
  print_paragraph(STYLE_BOLD, "%s in %s: %s.", format_bytes(total.bytes).text,
                  format_plural(total.blocks, "block").text, blocks);
  if (top->decline.blocks)
    print_paragraph(STYLE_BOLD, "Against that, %s in %s declined.",
                    format_bytes(top->decline.bytes).text,
                    format_plural(top->decline.blocks, "block").text);
  if (top->query.freed_by) print_paragraph(STYLE_DIM, "The stacks are those that freed them.");
  view_print_caveats(view);
  view_print_other_heaps(view);

  uint64_t shown = 0;
  for (size_t i = 0; i < list->count; i++) {
    print_site(top, view, i);
    shown += list->sites[i].weight;
  }
  if (!list->cut) return;
  putchar('\n');
  print_paragraph(STYLE_DIM, "These sites make up %s. --limit 0 shows the rest.",
                  format_percent(shown, list->weight).text);
}

void top_write_json(const Top *top, View *view) {
  JsonOut *out = &view->json;
  const SiteList *list = &top->sites;
  json_out_string(out, "by", measure_name(top->query.by));
  json_out_signed(out, "total_bytes", (int64_t)(list->total.bytes - 2 * top->decline.bytes));
  json_out_signed(out, "total_blocks", (int64_t)(list->total.blocks - 2 * top->decline.blocks));
  json_out_array(out, "sites");
  for (const Site *site = list->sites; site < list->sites + list->count; site++) {
    view_json_open_signed_site(view, site, site->kind == TOP_DECLINE ? -1 : 1);
    json_out_close(out);
  }
  json_out_close(out);
}
