#include "leaks/leaks.h"

#include "base/text.h"

#include <stdio.h>

enum {
  SITE_INDENT = 4,
  HELD_SITES_SHOWN = 5,
  UNUSED_RULES_SHOWN = 10,
  AMOUNT_COLUMNS = 30,
};

static char *finding_of_leak(const Leaks *leaks) {
  ShortText amount = format_amount(leaks_leaked(leaks));
  const char *at_least = leaks->evidence.doubt_count ? "at least " : "";
  if (leaks->leaking == 1)
    return g_strdup_printf("%s leaks %s%s.", process_title(leaks->worst).text, at_least,
                           amount.text);
  return g_strdup_printf("%u processes leak %s%s, and %s most.", leaks->leaking, at_least,
                         amount.text, process_title(leaks->worst).text);
}

static char *finding_of_doubt(const Leaks *leaks) {
  const Doubt *doubt = leaks->evidence.doubts;
  bool has_checked = leaks->judged && !process_has_unknown_blocks(leaks->worst);
  g_autofree char *others =
      doubt->repeats ? g_strdup_printf(" The like holds for %s.",
                                       format_plural(doubt->repeats, "other process").text)
                     : g_strdup("");
  return g_strdup_printf("Whether the program leaks is not known, because %s.%s%s", doubt->reason,
                         others, has_checked ? " Nothing that was checked is lost." : "");
}

char *leaks_finding(const Leaks *leaks) {
  Status status = evidence_status(&leaks->evidence);
  if (status == STATUS_TROUBLE) return finding_of_leak(leaks);
  if (status == STATUS_UNKNOWN) return finding_of_doubt(leaks);
  if (!filter_is_default(leaks->analysis->filter))
    return g_strdup("None of the selected blocks is lost.");
  ShortText subject =
      leaks->processes == 1 ? process_title(leaks->worst) : (ShortText){"The program"};
  if (leaks->suppressed.blocks)
    return g_strdup_printf("%s does not leak, apart from %s that suppressions hide.", subject.text,
                           format_amount(leaks->suppressed).text);
  return g_strdup_printf("%s %s: nothing is lost.", subject.text,
                         leaks->at_snapshot ? "has not leaked so far" : "does not leak");
}

static void print_total(const char *name, Amount amount, const char *meaning) {
  if (!amount.blocks) return;
  printf("  %-11s%10s %20s   %s%s%s\n", name, format_bytes(amount.bytes).text,
         format_plural(amount.blocks, "block").text, style(STYLE_DIM), meaning, style(STYLE_PLAIN));
}

static void print_totals(const Leaks *leaks) {
  const Amount *totals = leaks->totals;
  Amount interior = totals[VERDICT_POSSIBLE];
  amount_subtract(&interior, leaks->unseen);
  print_total("lost", totals[VERDICT_LOST], "nothing in use points at them");
  print_total("indirect", totals[VERDICT_INDIRECT], "only lost blocks point at them");
  print_total("possible", leaks->unseen, "no pointer was found, but some roots were unseen");
  print_total("possible", interior, "held only through pointers into a block's middle");
  print_total("unchecked", totals[VERDICT_UNCHECKED], "still allocated; may or may not be in use");
  print_total("reachable", totals[VERDICT_REACHABLE], "still allocated, and still held");
  print_total("  runtime", leaks->runtime, "of these, the C and C++ runtime's own");
  print_total("suppressed", leaks->suppressed, "hidden by suppressions");
}

static void print_rest(const SiteList *list, size_t shown, int indent) {
  Amount rest = list->total;
  for (size_t i = 0; i < shown; i++) amount_subtract(&rest, list->sites[i].amount);
  if (rest.blocks)
    printf("%*s%s... and %s at other sites%s\n", indent, "", style(STYLE_DIM),
           format_amount(rest).text, style(STYLE_PLAIN));
}

static void print_holdings(const Leaks *leaks, View *view, const Site *site) {
  g_auto(SiteList) held = {0};
  leaks_site_holdings(leaks, site, view->full_stacks ? 0 : HELD_SITES_SHOWN, &held);
  if (!held.count) return;
  printf("%*sand with %s, indirectly, %s:\n", SITE_INDENT, "",
         site->amount.blocks == 1 ? "it" : "them", format_amount(held.total).text);
  int indent = SITE_INDENT + 2;
  for (const Site *member = held.sites; member < held.sites + held.count; member++) {
    g_autofree char *line = view_stack_line(view, member->stack,
                                            (size_t)(view_columns() - indent - AMOUNT_COLUMNS - 1));
    printf("%*s%-*s %s\n", indent, "", AMOUNT_COLUMNS, format_amount(member->amount).text, line);
  }
  print_rest(&held, held.count, indent);
}

/* Sites that are no leak get two lines each, unless the user asks for whole stacks. */
static void print_briefly(View *view, const Site *site) {
  g_autofree char *line = view_stack_line(view, site->stack, view_columns() - AMOUNT_COLUMNS - 3);
  printf("  %-*s %s\n", AMOUNT_COLUMNS, format_amount(site->amount).text, line);
  if (view_has_many_processes(view))
    printf("%*sin %s\n", SITE_INDENT, "", process_title(site->process).text);
}

static void print_types(const Leaks *leaks, const Site *site) {
  g_auto(TypeShares) types = leaks_site_types(leaks, site);
  g_autofree char *names = type_shares_describe(&types);
  if (names) print_paragraph(STYLE_PLAIN, "    of type %s", names);
  g_auto(GStrv) cycle = leaks_site_cycle(leaks, site);
  g_autofree char *links = cycle ? g_strjoinv(", ", cycle) : NULL;
  if (links) print_paragraph(STYLE_BAD, "    in a cycle through %s", links);
}

static void print_sites(const Leaks *leaks, View *view, Verdict verdict, size_t most,
                        const char *heading) {
  const SiteList *list = &leaks->sites[verdict];
  size_t shown = MIN(list->count, most);
  if (shown) print_heading(heading);
  for (size_t i = 0; i < shown; i++) {
    const Site *site = &list->sites[i];
    g_auto(Holders) holders = leaks_site_holders(leaks, site);
    if (holders.holdings && !view->full_stacks) {
      print_briefly(view, site);
    } else {
      putchar('\n');
      view_print_site(view, site, i + 1, 0);
    }
    if (verdict == VERDICT_LOST && site->heap == HEAP_STACKS)
      print_paragraph(STYLE_PLAIN, "    stacks of threads that ended, and were never joined");
    print_types(leaks, site);
    if (verdict == VERDICT_LOST) print_holdings(leaks, view, site);
    holders_print(&holders, view, leaks_site_facts(leaks, site)->runtime ? "[runtime] " : "");
  }
  print_rest(list, shown, 2);
}

static void print_rule(const Suppression *rule) {
  bool used = rule->hidden.blocks > 0;
  g_autofree char *pattern = text_safe(rule->pattern);
  g_autofree char *origin = text_safe(rule->origin);
  printf("  %-*s%s%s  %s(%s)%s\n", used ? AMOUNT_COLUMNS + 1 : 0,
         used ? format_amount(rule->hidden).text : "", rule->valgrind ? "" : "leak:", pattern,
         style(STYLE_DIM), origin, style(STYLE_PLAIN));
}

/* A library's file has hundreds of rules, of which a program needs few. */
static void print_rules(const GPtrArray *rules, bool used, size_t most) {
  size_t count = 0;
  for (guint i = 0; i < rules->len; i++) {
    const Suppression *rule = rules->pdata[i];
    if (used != (rule->hidden.blocks > 0)) continue;
    if (!count) print_heading(used ? "Suppressions used" : "Suppressions unused");
    if (count++ < most) print_rule(rule);
  }
  if (count > most) print_paragraph(STYLE_DIM, "  ... and %zu more (--limit 0)", count - most);
}

static void print_next_steps(const Leaks *leaks, View *view) {
  const Moment *at = leaks->options.at;
  g_autofree char *options =
      at && at->kind == MOMENT_SNAPSHOT
          ? g_strdup_printf("--retainers --at snapshot:%u", (unsigned)at->value)
          : g_strdup("--retainers");
  print_heading("Next");
  if (leaks->totals[VERDICT_REACHABLE].blocks || leaks->totals[VERDICT_POSSIBLE].blocks)
    view_print_command(view, "graph", options, "who keeps what alive");
  if (leaks->analysis->only_scanned)
    view_print_steps_after_scan(view, leaks->worst);
  else
    view_print_command(view, "growth", "", "what keeps growing, reachable or not");
}

void leaks_print(const Leaks *leaks, View *view, bool all_sites) {
  g_autofree char *finding = leaks_finding(leaks);
  status_print_finding(&leaks->evidence, finding);
  if (leaks->at_snapshot && !leaks->options.at)
    print_paragraph(STYLE_PLAIN, "This is as of the last snapshot.");
  view_print_caveats(view);
  if (leaks->row_count || leaks->suppressed.blocks) putchar('\n');
  print_totals(leaks);

  size_t harmless = all_sites ? SIZE_MAX : HARMLESS_SITES_SHOWN;
  print_sites(leaks, view, VERDICT_LOST, SIZE_MAX, "Lost");
  if (filter_narrows(leaks->analysis->filter))
    print_sites(leaks, view, VERDICT_INDIRECT, SIZE_MAX, "Lost indirectly");
  print_sites(leaks, view, VERDICT_POSSIBLE, leaks->unseen.blocks ? SIZE_MAX : harmless,
              "Possible");
  bool some_scanned = leaks->unscanned && leaks->unscanned < leaks->processes;
  print_sites(leaks, view, VERDICT_UNCHECKED, some_scanned ? harmless : SIZE_MAX, "Unchecked");
  print_sites(leaks, view, VERDICT_REACHABLE, harmless, "Reachable");
  print_rules(suppressions_all(leaks->suppressions), true, SIZE_MAX);
  print_rules(suppressions_all(leaks->suppressions), false,
              all_sites ? SIZE_MAX : UNUSED_RULES_SHOWN);
  print_next_steps(leaks, view);
}
