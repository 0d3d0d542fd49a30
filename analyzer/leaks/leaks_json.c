#include "leaks/leaks.h"

static void write_amount(JsonOut *out, const char *key, Amount amount) {
  json_out_object(out, key);
  view_json_amount(out, amount);
  json_out_close(out);
}

static void write_holdings(const Leaks *leaks, View *view, const Site *site, size_t limit) {
  g_auto(SiteList) held = {0};
  leaks_site_holdings(leaks, site, limit, &held);
  json_out_unsigned(&view->json, "held_bytes", held.total.bytes);
  json_out_unsigned(&view->json, "held_blocks", held.total.blocks);
  view_json_sites(view, "holds", &held);
}

static void write_cycle(const Leaks *leaks, JsonOut *out, const Site *site) {
  g_auto(GStrv) links = leaks_site_cycle(leaks, site);
  if (!links) {
    json_out_string(out, "cycle", NULL);
    return;
  }
  json_out_array(out, "cycle");
  for (char **link = links; *link; link++) json_out_string(out, NULL, *link);
  json_out_close(out);
}

static void write_site(const Leaks *leaks, View *view, const Site *site, size_t limit) {
  JsonOut *out = &view->json;
  const LeakRow *facts = leaks_site_facts(leaks, site);
  view_json_open_site(view, site);
  json_out_string(out, "verdict", verdict_name(facts->verdict));
  json_out_bool(out, "runtime", facts->runtime);
  g_auto(TypeShares) types = leaks_site_types(leaks, site);
  type_shares_write_json(&types, out);
  if (facts->verdict == VERDICT_LOST) write_cycle(leaks, out, site);
  if (facts->verdict == VERDICT_LOST) write_holdings(leaks, view, site, limit);
  if (facts->verdict == VERDICT_POSSIBLE)
    json_out_string(out, "reason", facts->unseen ? "unseen_roots" : "interior_pointer");
  g_auto(Holders) holders = leaks_site_holders(leaks, site);
  holders_write_json(&holders, view);
  json_out_close(out);
}

static void write_sites(const Leaks *leaks, View *view, size_t limit) {
  size_t room = limit ? limit : SIZE_MAX;
  json_out_array(&view->json, "sites");
  for (const SiteList *list = leaks->sites; list < leaks->sites + VERDICT_COUNT; list++)
    for (size_t i = 0; i < list->count && room; i++, room--)
      write_site(leaks, view, &list->sites[i], limit);
  json_out_close(&view->json);
}

static void write_suppressions(const Leaks *leaks, JsonOut *out) {
  const GPtrArray *rules = suppressions_all(leaks->suppressions);
  json_out_array(out, "suppressions");
  for (guint i = 0; i < rules->len; i++) {
    const Suppression *rule = rules->pdata[i];
    json_out_object(out, NULL);
    json_out_string(out, "pattern", rule->pattern);
    json_out_string(out, "format", rule->valgrind ? "valgrind" : "lsan");
    json_out_string(out, "origin", rule->origin);
    json_out_bool(out, "used", rule->hidden.blocks > 0);
    view_json_amount(out, rule->hidden);
    json_out_close(out);
  }
  json_out_close(out);
}

void leaks_write_json(const Leaks *leaks, View *view, size_t limit) {
  JsonOut *out = &view->json;
  g_autofree char *finding = leaks_finding(leaks);
  status_write_json(&leaks->evidence, out);
  json_out_string(out, "finding", finding);
  json_out_object(out, "totals");
  for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
    write_amount(out, verdict_name(verdict), leaks->totals[verdict]);
  json_out_close(out);
  write_amount(out, "runtime", leaks->runtime);
  write_amount(out, "suppressed", leaks->suppressed);
  write_sites(leaks, view, limit);
  write_suppressions(leaks, out);
}
