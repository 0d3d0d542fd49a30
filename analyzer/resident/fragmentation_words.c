/* The sentences that every view of the report shares. */
#include "resident/fragmentation.h"

enum { SITE_COLUMNS = 60 };

static const char *about(const Ledger *ledger) { return ledger->measured ? "" : "about "; }

static LedgerRow largest_row(const Ledger *ledger) {
  LedgerRow largest = LEDGER_LIVE;
  for (LedgerRow row = 0; row < LEDGER_ROWS; row++)
    if (ledger->rows[row] > ledger->rows[largest]) largest = row;
  return largest;
}

static void append_largest_row(GString *text, const Ledger *ledger) {
  LedgerRow row = largest_row(ledger);
  if (row == LEDGER_LIVE) return;
  const char *title = ledger_row_title(ledger, row);
  g_string_append_printf(text, " The largest part is %s: %c%s.",
                         format_bytes(ledger->rows[row]).text, g_ascii_tolower(*title), title + 1);
}

static void append_pinner(GString *text, const SiteList *pinning, View *view) {
  const Site *site = &pinning->sites[0];
  ShortText pinned = format_bytes(site->weight);
  ShortText blocks = format_plural(site->amount.blocks, "live block");
  if (site_is_before_attach(site)) {
    g_string_append_printf(text,
                           " %s of that is pinned by %s from before the recording. To learn the "
                           "call sites, start the program with `heapledger record`.",
                           pinned.text, blocks.text);
    return;
  }
  if (site->weight < pinning->weight / 2)
    g_string_append_printf(text, " Many sites pin %s of that, and the worst",
                           format_bytes(pinning->weight).text);
  else
    g_string_append(text, " One site");
  g_autofree char *place = view_stack_line(view, site->stack, SITE_COLUMNS);
  g_string_append_printf(text, " pins %s with %s: %s", pinned.text, blocks.text, place);
}

static void append_culprit(GString *text, const Fragmentation *report, View *view) {
  const Occupancy *occupancy = report->occupancy;
  uint64_t cache = occupancy->cached_bytes + occupancy->beneath_cache_bytes;
  if (report->pinning.count && ledger_matters(&occupancy->ledger, report->pinning.weight)) {
    append_pinner(text, &report->pinning, view);
  } else if (!filter_is_default(report->analysis->filter)) {
    g_string_append(text, " The selected blocks pin little of it.");
  } else if (!occupancy->ledger.glibc ||
             occupancy->ledger.rows[LEDGER_PYMALLOC] > ledger_gap(&occupancy->ledger) / 2) {
    g_string_append(text, " No site is to blame: the allocator keeps those pages.");
  } else if (cache > ledger_gap(&occupancy->ledger) / 2) {
    g_string_append(text, " No site is to blame: freed blocks in glibc's tcache hold it in place.");
  } else {
    g_string_append(text, " No site is to blame: glibc has not returned it.");
  }
}

char *fragmentation_finding(const Fragmentation *report, View *view) {
  const Ledger *ledger = &report->occupancy->ledger;
  ShortText title = process_title(report->subject->process);
  if (!ledger->resident_bytes && !report->subject->process->figures.now.position)
    return g_strdup_printf("No allocation of %s was recorded, and so no RSS.", title.text);
  if (!ledger->resident_bytes)
    return g_strdup_printf("The RSS of %s was not recorded, so it cannot be explained.",
                           title.text);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s has %s resident", title.text,
                  format_bytes(ledger->resident_bytes).text);
  if (!ledger->no_blocks)
    g_string_append_printf(text, " and %s live", format_bytes(ledger->live_bytes).text);
  g_string_append_printf(text, " %s.", report->subject->words);
  ShortText gap = format_bytes(ledger_gap(ledger));
  if (ledger_matters(ledger, ledger_gap(ledger))) {
    g_string_append_printf(text, " Its heap holds %s%s that is free but resident (%s of RSS).",
                           about(ledger), gap.text,
                           format_percent(ledger_gap(ledger), ledger->resident_bytes).text);
    append_culprit(text, report, view);
  } else if (ledger_is_healthy(ledger) &&
             evidence_status(&report->gaps->evidence) != STATUS_UNKNOWN) {
    if (ledger_gap(ledger))
      g_string_append_printf(text, " Its heap is healthy: only %s%s is free but resident.",
                             about(ledger), gap.text);
    else
      g_string_append(text, " Its heap is healthy.");
    append_largest_row(text, ledger);
  }
  gap_evidence_describe(report->gaps, report->subject->process, text);
  return g_string_free(text, FALSE);
}

char *fragmentation_advice_text(const Advice *advice, View *view) {
  static const char *const remedies[] = {
      [ADVICE_TRIM] = "Call malloc_trim(0) after the program has freed much, or now and then.",
      [ADVICE_ARENA_MAX] =
          "Run with MALLOC_ARENA_MAX=1, so that each thread reuses what the others "
          "freed. Threads will then contend for one lock.",
      [ADVICE_MMAP_THRESHOLD] = "Run with MALLOC_MMAP_THRESHOLD_=131072. Freeing a large block has "
                                "raised glibc's thresholds, so it keeps what it would return.",
      [ADVICE_NO_HUGE_PAGES] = "Turn transparent huge pages off, with prctl(PR_SET_THP_DISABLE, 1, "
                               "0, 0, 0). They make pages resident that hold only zeros."};
  if (!advice->site) return g_strdup(remedies[advice->kind]);
  g_autofree char *place = view_stack_line(view, advice->site->stack, SITE_COLUMNS);
  if (advice->kind == ADVICE_UNMIX)
    return g_strdup_printf(
        "Python returns an arena only when it is empty. Make this site's objects "
        "before or after the short-lived ones, not among them: %s",
        place);
  return g_strdup_printf("Give this site's blocks a pool of their own%s: %s",
                         advice->needs_trim ? ", and call malloc_trim(0)" : "", place);
}
