#include "resident/fragmentation_pictures.h"
#include "resident/fragmentation_tables.h"
#include "resident/lasting_gap.h"

enum { TITLE_COLUMNS = 52, BAR_COLUMNS = 24, SITE_INDENT = 6, NEIGHBOUR_COLUMNS = 60 };

/* Sites that pin less than this share of the gap are left to --json. */
enum { SMALLEST_SHARE = 100 };

static void print_row(const Ledger *ledger, LedgerRow row) {
  uint64_t bytes = ledger->rows[row];
  bool wasted = row >= LEDGER_PINNED && row <= LEDGER_KEPT && ledger_matters(ledger, bytes);
  int bar = (int)((double)bytes / (double)ledger->resident_bytes * BAR_COLUMNS);
  printf("%s  %-*s %10s %6s%s%.*s%s\n", wasted ? style(STYLE_BAD) : "", TITLE_COLUMNS,
         ledger_row_title(ledger, row), format_bytes(bytes).text,
         format_percent(bytes, ledger->resident_bytes).text, bar ? " " : "", bar,
         "########################", wasted ? style(STYLE_PLAIN) : "");
}

static void print_aside(const Ledger *ledger, const char *title, uint64_t bytes) {
  if (bytes > ledger->resident_bytes / SMALLEST_SHARE)
    printf("  %-*s %10s\n", TITLE_COLUMNS, title, format_bytes(bytes).text);
}

static void print_ledger(const Occupancy *occupancy) {
  const Ledger *ledger = &occupancy->ledger;
  print_heading(ledger->measured ? "Resident memory, measured by a scan"
                                 : "Resident memory, estimated from events and RSS samples");
  for (LedgerRow row = 0; row < LEDGER_ROWS; row++)
    if (ledger_has_row(ledger, row)) print_row(ledger, row);
  if (ledger->overclaimed_bytes)
    printf("  %s%-*s %10s%s\n", style(STYLE_BAD), TITLE_COLUMNS, "Less what these count beyond RSS",
           format_bytes(ledger->overclaimed_bytes).text, style(STYLE_PLAIN));
  printf("  %s%-*s %10s%s\n", style(STYLE_BOLD), TITLE_COLUMNS, "RSS",
         format_bytes(ledger->resident_bytes).text, style(STYLE_PLAIN));
  print_aside(ledger, "Beside it: live, but never touched", ledger->untouched_bytes);
  print_aside(ledger, "Beside it: swapped out", ledger->swapped_bytes);
  print_aside(ledger, "Of it: free pages beneath nothing but tcache",
              occupancy->beneath_cache_bytes);
  print_aside(ledger, "Of it: freed lazily, for the kernel to take", occupancy->lazily_freed_bytes);
  print_aside(ledger, "Of it: in transparent huge pages", occupancy->huge_bytes);
}

static void print_lifetimes(const Fragmentation *report, View *view, const Site *site,
                            const OccupancySite *facts) {
  if (site_is_before_attach(site)) return; /* Their age is unknown. */
  ShortText age = format_duration(occupancy_site_age(facts));
  if (facts->neighbour_bytes <= 0) {
    print_paragraph(STYLE_PLAIN, "      Mean age %s.", age.text);
    return;
  }
  g_autofree char *neighbour =
      fragmentation_site_is_own_neighbour(report, site)
          ? g_strdup("this same site, so only compacting them would help.")
          : view_stack_line(view, facts->neighbour.stack, NEIGHBOUR_COLUMNS);
  print_paragraph(STYLE_PLAIN, "      Mean age %s. The freed neighbours lived %s, and came from %s",
                  age.text, format_duration(occupancy_site_neighbour_lifetime(facts)).text,
                  neighbour);
}

static void print_pinner(const Fragmentation *report, View *view, size_t index) {
  const Site *site = &report->pinning.sites[index];
  OccupancySite facts = fragmentation_site_facts(report, site);
  printf("%s  #%zu  %s%s pinned%s by %s in %s", index ? "\n" : "", index + 1, style(STYLE_BOLD),
         format_bytes(site->weight).text, style(STYLE_PLAIN), format_bytes(site->amount.bytes).text,
         format_plural(site->amount.blocks, "block").text);
  if (report->occupancy->ledger.glibc)
    printf(": %s on their pages, %s beneath", format_bytes(facts.pinned_on_pages).text,
           format_bytes(facts.pinned_beneath).text);
  putchar('\n');
  if (site->process != report->subject->process)
    print_paragraph(STYLE_PLAIN, "      Inherited from %s.", process_title(site->process).text);
  print_lifetimes(report, view, site, &facts);
  view_print_stack(view, site->stack, SITE_INDENT);
}

static void print_pinning(const Fragmentation *report, View *view) {
  uint64_t least = ledger_gap(&report->occupancy->ledger) / SMALLEST_SHARE;
  for (size_t i = 0; i < report->pinning.count && report->pinning.sites[i].weight > least; i++) {
    if (i == 0) print_heading("Who pins it");
    print_pinner(report, view, i);
  }
}

static void print_advice(const Fragmentation *report, View *view) {
  if (!report->advice_count) return;
  print_heading(report->advice_count > 1 ? "What would help, each on its own" : "What would help");
  for (size_t i = 0; i < report->advice_count; i++) {
    g_autofree char *text = fragmentation_advice_text(&report->advice[i], view);
    print_paragraph(STYLE_PLAIN, "  About %s less: %s", format_bytes(report->advice[i].bytes).text,
                    text);
  }
}

/* The widest gap of the whole run, if it is far wider than that of the report. */
static const GapPoint *far_wider_gap(const Fragmentation *report) {
  double score;
  const GapPoint *point = timeline_lasting_gap(report->subject->timeline, &score);
  return score > 2 * (double)ledger_gap(&report->occupancy->ledger) ? point : NULL;
}

static void print_next_steps(const Fragmentation *report, View *view) {
  const Process *process = report->subject->process;
  const GapPoint *wider = far_wider_gap(report);
  print_heading("Next");
  if (report->gaps->worst && report->gaps->worst != process)
    view_print_process_command(view, report->gaps->worst, "fragmentation", "", "the widest gap");
  if (wider) {
    uint64_t time = analysis_elapsed(report->analysis, wider->time / 2 + wider->until / 2);
    g_autofree char *at = g_strdup_printf("--at %.4fs", (double)time / NS_PER_SECOND);
    view_print_process_command(view, process, "fragmentation", at, "the gap is far wider then");
  }
  if (report->subject->reason == CHOSEN_LATE_GAP)
    view_print_process_command(view, process, "fragmentation", "--at peak",
                               "the heap while it was in use");
  if (!process_only_scanned(process))
    view_print_process_command(view, process, "top", "--by peak", "what the live memory is");
  else if (!report->occupancy->ledger.no_blocks)
    view_print_process_command(view, process, "leaks", "", "what holds the live memory");
  if (process_only_scanned(process)) view_print_steps_after_scan(view, process);
  if (!report->occupancy->ledger.measured)
    print_paragraph(STYLE_PLAIN, "  For measured figures, run `heapledger snapshot PID` while the "
                                 "program is in this state.");
}

void fragmentation_print(const Fragmentation *report, View *view) {
  const Occupancy *occupancy = report->occupancy;
  bool healthy = ledger_is_healthy(&occupancy->ledger);
  g_autofree char *finding = fragmentation_finding(report, view);
  status_print_finding(&report->gaps->evidence, finding);
  if (report->subject->reason == CHOSEN_LATE_GAP)
    print_paragraph(STYLE_PLAIN, "The gap opened only as the program freed memory near its end. It "
                                 "matters if the program would go on running from there.");
  view_print_caveats(view);
  if (!occupancy->ledger.resident_bytes) return;
  print_ledger(occupancy);
  if (!healthy) print_pinning(report, view);
  print_advice(report, view);
  fragmentation_print_page_map(occupancy);
  fragmentation_print_timeline(report);
  fragmentation_print_arenas(report);
  fragmentation_print_pools(report);
  fragmentation_print_sizes(occupancy);
  if (!healthy) fragmentation_print_gaps(occupancy);
  fragmentation_print_resident_sites(report, view);
  fragmentation_print_categories(report);
  print_next_steps(report, view);
}
