#include "base/text.h"
#include "summary/summary.h"

#include <string.h>

enum {
  SHOWN_PROCESSES = 8,
  SITE_PREFIX_COLUMNS = 20,
  PROCESS_PREFIX_COLUMNS = 47,
  CHURN_SHARE = 4,
  NOTABLE_CHURN = 100000
};

static void print_opening(const Summary *summary) {
  const Process *process = summary_largest(summary);
  g_autofree char *among =
      summary->processes->len > 1
          ? g_strdup_printf(", the largest of %s,",
                            format_plural(summary->processes->len, "process").text)
          : g_strdup("");
  if (process->image->end.how == ENDING_UNTRACED) {
    print_paragraph(STYLE_BAD, "%s%s could not be recorded, so nothing is known of its memory.",
                    process_title(process).text, among);
    return;
  }
  if (process->image->end.how == ENDING_SCANNED) {
    print_paragraph(STYLE_BOLD, "%s%s had %s resident at its snapshot, and had peaked at %s.",
                    process_title(process).text, among,
                    format_bytes(process->figures.rss.resident_bytes).text,
                    format_bytes(process->figures.peak_resident_bytes).text);
    return;
  }
  print_paragraph(STYLE_BOLD, "%s%s peaked at %s resident and %s live, and %s after %s.",
                  process_title(process).text, among,
                  format_bytes(process->figures.peak_resident_bytes).text,
                  format_bytes(summary->totals->peak.amount.bytes).text,
                  process_ending(process).text, format_duration(process_duration(process)).text);
}

static void print_figures(const Summary *summary) {
  const Process *process = summary_largest(summary);
  const Totals *totals = summary->totals;
  g_autofree char *command = text_fit(process->command, view_columns() - strlen("  Command     "));
  printf("\n  Command     %s\n", command);
  if (process->image->end.how == ENDING_SCANNED) {
    if (!process_has_unknown_blocks(process))
      printf("  Live        %s\n", format_amount(totals->live).text);
    return;
  }
  printf("  Allocated   %s in %s, %s of them temporary\n",
         format_bytes(totals->allocated.bytes).text,
         format_plural(totals->allocated.blocks, "block").text,
         format_percent(totals->temporary, totals->allocated.blocks).text);
  printf("  Peak        %s in %s, at %s\n", format_bytes(totals->peak.amount.bytes).text,
         format_plural(totals->peak.amount.blocks, "block").text,
         format_duration(analysis_elapsed(summary->analysis, totals->peak.point.time)).text);
  printf("  At the end  %s in %s\n", format_bytes(totals->live.bytes).text,
         format_plural(totals->live.blocks, "block").text);
  if (summary_mappings_matter(process))
    printf("  Mapped      %s at most, by the program itself and beside malloc\n",
           format_bytes(process->figures.totals[ON_MMAP].peak.amount.bytes).text);
}

static void print_sites(View *view, const char *title, const SiteList *list) {
  if (!list->count) return;
  putchar('\n');
  print_paragraph(STYLE_BOLD, "%s", title);
  for (const Site *site = list->sites; site < list->sites + list->count; site++) {
    g_autofree char *stack =
        view_stack_line(view, site->stack, view_columns() - SITE_PREFIX_COLUMNS);
    printf("  %9s  %5s  %s\n", format_bytes(site->amount.bytes).text,
           format_percent(site->amount.bytes, list->total.bytes).text, stack);
    if (view->full_stacks) view_print_stack(view, site->stack, VIEW_STACK_INDENT);
  }
}

static void print_custodians(const Summary *summary) {
  const GPtrArray *custodians = summary->custodians;
  if (!custodians->len) return;
  uint64_t total = 0;
  for (guint i = 0; i < custodians->len; i++)
    total += ((const Custodian *)custodians->pdata[i])->amount.bytes;
  putchar('\n');
  print_paragraph(STYLE_BOLD, "What holds the blocks%s",
                  summary->processes->len > 1 ? " of all processes" : "");
  for (size_t i = 0; i < summary_shown_custodians(summary); i++) {
    const Custodian *custodian = custodians->pdata[i];
    g_autofree char *name = text_fit(custodian->name, view_columns() - SITE_PREFIX_COLUMNS);
    printf("  %9s  %5s  %s\n", format_bytes(custodian->amount.bytes).text,
           format_percent(custodian->amount.bytes, total).text, name);
  }
}

static void print_processes(const Summary *summary) {
  const GPtrArray *processes = summary->processes;
  if (processes->len < 2) return;
  size_t shown =
      summary->limit ? MIN(processes->len, MAX(summary->limit, SHOWN_PROCESSES)) : processes->len;
  printf("\n%s%9s  %9s  %9s  %12s  %s%s\n", style(STYLE_BOLD), "pid", "peak RSS", "peak live",
         "allocations", "command", style(STYLE_PLAIN));
  for (size_t i = 0; i < shown; i++) {
    const Process *process = processes->pdata[i];
    g_autofree char *command = text_fit(process->command, view_columns() - PROCESS_PREFIX_COLUMNS);
    printf("%9u  %9s  %9s  %12s  %s\n", process->pid,
           format_bytes(process->figures.peak_resident_bytes).text,
           format_bytes(summary->totals[i].peak.amount.bytes).text,
           format_count(summary->totals[i].allocated.blocks).text, command);
  }
  if (shown < processes->len)
    printf("  and %s more (--limit 0)\n", format_count(processes->len - shown).text);
}

/* Findings often share a doubt, and its remedy is given once. */
static void print_findings(const Overview *overview) {
  const char *told = NULL;
  for (const Finding *finding = overview->findings; finding < overview->findings + FINDINGS;
       finding++) {
    if (finding->is_minor) continue;
    Status status = evidence_status(finding->evidence);
    bool is_open = status == STATUS_UNKNOWN && evidence_has_notable_doubt(finding->evidence);
    const char *remedy = is_open ? finding->evidence->doubts[0].remedy : NULL;
    bool is_new = remedy && g_strcmp0(remedy, told) != 0;
    print_paragraph(status == STATUS_TROUBLE ? STYLE_BAD : STYLE_PLAIN, "%s%s%s", finding->text,
                    is_new ? " " : "", is_new ? remedy : "");
    told = remedy ?: told;
  }
}

static void suggest(const Finding *finding, View *view) {
  view_print_process_command(view, finding->process, finding->command, "", finding->purpose);
}

static void print_next(const Summary *summary, View *view) {
  const Process *process = summary_largest(summary);
  const Totals *totals = summary->totals;
  const Finding *findings = summary->overview->findings;
  const Finding *worst = overview_worst(summary->overview);
  print_heading("Next");
  if (worst) suggest(worst, view);
  for (const Finding *finding = findings; finding < findings + FINDINGS; finding++)
    if (finding->evidence->trouble_bytes && finding != worst) suggest(finding, view);
  if (summary->analysis->only_scanned) {
    if (summary->custodians->len)
      view_print_process_command(view, process, "top", "--sizes", "how large the blocks are");
    view_print_steps_after_scan(view, process);
    return;
  }
  view_print_process_command(view, process, "top",
                             summary->mappings.count ? "--heap mmap" : "--by peak",
                             "who holds the peak");
  if (totals->temporary >= NOTABLE_CHURN &&
      totals->temporary >= totals->allocated.blocks / CHURN_SHARE)
    view_print_process_command(view, process, "top", "--by temporary",
                               "who frees what it has just allocated");
}

void summary_print(const Summary *summary, View *view) {
  print_opening(summary);
  view_print_caveats(view);
  if (summary_largest(summary)->image->end.how == ENDING_UNTRACED) return;
  print_findings(summary->overview);
  print_next(summary, view);
  print_figures(summary);
  print_custodians(summary);
  if (!summary->analysis->only_scanned) print_sites(view, "At the peak", &summary->heap);
  print_sites(view, "At the peak of its own mappings", &summary->mappings);
  print_processes(summary);
}
