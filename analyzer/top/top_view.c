#include "top/top.h"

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
