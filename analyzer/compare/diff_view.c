#include "base/text.h"
#include "compare/diff.h"

#include <inttypes.h>

enum { NAME_COLUMNS = 44, FIGURE_COLUMNS = 15, STACK_INDENT = 6, MOST_CATEGORIES = 15 };

static const char *const SIDE_KEYS[] = {"before", "after"};
static const char *const MEASURE_TITLES[] = {
    [MEASURE_PEAK] = "Peak memory",
    [MEASURE_LIVE] = "Live memory",
    [MEASURE_BYTES] = "Bytes allocated",
    [MEASURE_COUNT] = "Allocations",
    [MEASURE_TEMPORARY] = "Temporary allocations",
};

/* ---- Text ---------------------------------------------------------------------------------- */

static ShortText format_weight(Measure measure, uint64_t weight) {
  return measure_counts_blocks(measure) ? format_count(weight) : format_bytes(weight);
}

static ShortText format_measured(Measure measure, Amount amount) {
  return format_weight(measure, measure_weight(measure, amount));
}

static ShortText format_change(Measure measure, const Amount amounts[SIDES]) {
  uint64_t before = measure_weight(measure, amounts[BEFORE]);
  uint64_t after = measure_weight(measure, amounts[AFTER]);
  ShortText change = {"0"};
  if (before != after)
    g_snprintf(change.text, sizeof change.text, "%c%s", after > before ? '+' : '-',
               format_weight(measure, after > before ? after - before : before - after).text);
  return change;
}

DiffRow diff_row(Measure measure, const Amount amounts[SIDES]) {
  return (DiffRow){format_measured(measure, amounts[BEFORE]),
                   format_measured(measure, amounts[AFTER]), format_change(measure, amounts)};
}

static DiffRow total_row(const Diff *diff, Measure measure) {
  return diff_row(measure,
                  (Amount[]){diff_total(diff, BEFORE, measure), diff_total(diff, AFTER, measure)});
}

static ShortText format_lost(Lost lost) {
  ShortText text = {"no scan"};
  if (lost.is_known)
    g_snprintf(text.text, sizeof text.text, "%s%s", format_bytes(lost.amount.bytes).text,
               lost.is_partial ? " or more" : "");
  return text;
}

/* A fall is good news, so it needs evidence: the rest may be among the blocks with no verdict. */
static bool knows_change_in_lost(const Diff *diff) {
  Lost before = diff->lost[BEFORE], after = diff->lost[AFTER];
  return before.is_known && after.is_known &&
         !(after.is_partial && after.amount.bytes < before.amount.bytes);
}

static DiffRow lost_row(const Diff *diff) {
  Lost before = diff->lost[BEFORE], after = diff->lost[AFTER];
  DiffRow row = {format_lost(before), format_lost(after), {"unknown"}};
  if (knows_change_in_lost(diff))
    row.change = format_change(MEASURE_LIVE, (Amount[]){before.amount, after.amount});
  return row;
}

void diff_print_totals(const Diff *diff, DiffRowPrinter *print) {
  if (diff->of_scans) print("Resident memory", NULL, diff_row(MEASURE_LIVE, diff->resident));
  if (diff->of_scans && diff->lacks_blocks) return;
  for (Measure measure = 0; measure < G_N_ELEMENTS(MEASURE_TITLES); measure++)
    if (!diff->of_scans || measure == MEASURE_LIVE)
      print(MEASURE_TITLES[measure], measure_name(measure), total_row(diff, measure));
  print("Lost", NULL, lost_row(diff));
}

static void describe_change(GString *text, const char *title, Measure by, uint64_t before,
                            uint64_t after) {
  g_string_append_printf(text, "%s %s by %s, from %s to %s.", title,
                         after > before ? "rose" : "fell",
                         format_weight(by, after > before ? after - before : before - after).text,
                         format_weight(by, before).text, format_weight(by, after).text);
}

static void describe_resident(GString *text, const Diff *diff) {
  uint64_t before = diff->resident[BEFORE].bytes, after = diff->resident[AFTER].bytes;
  if (before != after)
    describe_change(text, "Resident memory", MEASURE_LIVE, before, after);
  else
    g_string_append_printf(text, "Resident memory did not change: %s.", format_bytes(after).text);
  g_string_append(text, diff->lacks_blocks ? " How its blocks changed is not known." : " ");
}

char *diff_finding(const Diff *diff) {
  Measure by = diff->by;
  uint64_t before = measure_weight(by, diff_total(diff, BEFORE, by));
  uint64_t after = measure_weight(by, diff_total(diff, AFTER, by));
  GString *text = g_string_new(NULL);
  if (diff->of_scans) describe_resident(text, diff);
  if (diff->of_scans && diff->lacks_blocks) return g_string_free(text, false);
  if (before != after)
    describe_change(text, MEASURE_TITLES[by], by, before, after);
  else
    g_string_append_printf(text, "%s did not change: %s, and %s.", MEASURE_TITLES[by],
                           format_weight(by, after).text,
                           diff->sites->len ? "yet some sites differ" : "no site differs");
  const Lost *lost = diff->lost;
  if (knows_change_in_lost(diff) && lost[BEFORE].amount.bytes != lost[AFTER].amount.bytes)
    describe_change(text, " Lost memory", MEASURE_LIVE, lost[BEFORE].amount.bytes,
                    lost[AFTER].amount.bytes);
  return g_string_free(text, false);
}

static void print_sides(const Diff *diff) {
  for (int side = BEFORE; side < SIDES; side++) {
    print_paragraph(STYLE_PLAIN, "%s: %s", side == BEFORE ? "Before" : "After",
                    diff->sides[side].name);
    view_print_caveats(diff->sides[side].view);
    view_print_other_heaps(diff->sides[side].view);
  }
}

static void print_columns(const char *title) {
  printf("\n%s  %-*s %*s %*s %*s%s\n", style(STYLE_DIM), NAME_COLUMNS, title, FIGURE_COLUMNS,
         "before", FIGURE_COLUMNS, "after", FIGURE_COLUMNS, "change", style(STYLE_PLAIN));
}

static void print_row(const char *name, DiffRow row) {
  g_autofree char *fitted = text_fit(name, NAME_COLUMNS);
  printf("  %s%*s %*s %*s %*s\n", fitted, (int)(NAME_COLUMNS - g_utf8_strlen(fitted, -1)), "",
         FIGURE_COLUMNS, row.before.text, FIGURE_COLUMNS, row.after.text, FIGURE_COLUMNS,
         row.change.text);
}

static void print_total(const char *title, const char *by, DiffRow row) {
  g_autofree char *name = by ? g_strdup_printf("%s (%s)", title, by) : g_strdup(title);
  print_row(name, row);
}

static void print_rest(const GPtrArray *changes, size_t count) {
  if (count < changes->len)
    print_paragraph(STYLE_DIM, "  and %s more; --limit 0 shows all",
                    format_count(changes->len - count).text);
}

static void print_categories(const Diff *diff, size_t limit) {
  size_t count = diff_shown(diff->categories, limit ? MAX(limit, MOST_CATEGORIES) : 0);
  if (count) print_columns("Category");
  for (size_t i = 0; i < count; i++) {
    const Difference *change = diff->categories->pdata[i];
    print_row(change->category, diff_row(diff->by, change->amounts));
  }
  print_rest(diff->categories, count);
}

static void print_site(const Diff *diff, const Difference *site, size_t rank) {
  Amount before = site->amounts[BEFORE], after = site->amounts[AFTER];
  const char *note = before.blocks == 0 ? " (new)" : after.blocks == 0 ? " (gone)" : "";
  printf("\n#%zu  %s%s%s%s: from %s in %s to %s in %s\n", rank,
         style(site->weight > 0 ? STYLE_BAD : STYLE_GOOD),
         format_change(diff->by, site->amounts).text, style(STYLE_PLAIN), note,
         format_bytes(before.bytes).text, format_plural(before.blocks, "block").text,
         format_bytes(after.bytes).text, format_plural(after.blocks, "block").text);
  view_print_stack(diff->sides[site->side].view, site->stack, STACK_INDENT);
}

void diff_print_text(const Diff *diff, size_t limit) {
  g_autofree char *finding = diff_finding(diff);
  print_paragraph(STYLE_BOLD, "%s", finding);
  print_sides(diff);
  print_columns("Total (and its --by)");
  diff_print_totals(diff, print_total);
  if (!diff->of_scans) print_categories(diff, limit);
  size_t count = diff_shown(diff->sites, limit);
  if (count && diff->of_scans) print_columns("Held by");
  for (size_t i = 0; i < count; i++) {
    const Difference *site = diff->sites->pdata[i];
    if (diff->of_scans)
      print_row(site->holder.name, diff_row(diff->by, site->amounts));
    else
      print_site(diff, site, i + 1);
  }
  print_rest(diff->sites, count);
}

/* ---- JSON ---------------------------------------------------------------------------------- */

static void write_amounts(JsonOut *out, const Amount amounts[SIDES]) {
  json_out_signed(out, "bytes", (int64_t)(amounts[AFTER].bytes - amounts[BEFORE].bytes));
  json_out_signed(out, "blocks", (int64_t)(amounts[AFTER].blocks - amounts[BEFORE].blocks));
  json_out_unsigned(out, "before_bytes", amounts[BEFORE].bytes);
  json_out_unsigned(out, "before_blocks", amounts[BEFORE].blocks);
  json_out_unsigned(out, "after_bytes", amounts[AFTER].bytes);
  json_out_unsigned(out, "after_blocks", amounts[AFTER].blocks);
}

static void write_side(JsonOut *out, const Diff *diff, int side) {
  const Counts *totals = &diff->totals[side];
  json_out_object(out, SIDE_KEYS[side]);
  json_out_string(out, "name", diff->sides[side].name);
  json_out_unsigned(out, "peak_bytes", diff->peaks[side].bytes);
  if (diff->of_scans) json_out_unsigned(out, "resident_bytes", diff->resident[side].bytes);
  const Lost *lost = &diff->lost[side];
  json_out_value(out, "lost_bytes",
                 lost->is_known ? json_integer((json_int_t)lost->amount.bytes) : NULL);
  json_out_bool(out, "more_may_be_lost", lost->is_partial || !lost->is_known);
  json_out_unsigned(out, "live_bytes", totals->live.bytes);
  json_out_unsigned(out, "live_blocks", totals->live.blocks);
  json_out_unsigned(out, "allocated_bytes", totals->allocated.bytes);
  json_out_unsigned(out, "allocations", totals->allocated.blocks);
  json_out_unsigned(out, "temporary_allocations", totals->temporary.blocks);
  json_out_close(out);
}

static void write_site(JsonOut *out, const Diff *diff, const Difference *site) {
  View *view = diff->sides[site->side].view;
  json_out_object(out, NULL);
  const Process *process = diff->of_scans ? NULL : analysis_process(view->analysis, site->upid);
  json_out_value(out, "pid", process ? json_integer(process->pid) : NULL);
  if (diff->of_scans) json_out_string(out, "holder", site->holder.name);
  if (site->holder.has_root) root_write_json_into(view, out, "root", &site->holder.root);
  write_amounts(out, site->amounts);
  view_json_heap(view, out, site->heap);
  json_out_bool(out, "before_attach",
                !process || is_before_attach(process, site->heap, site->stack));
  view_json_stack_into(view, out, "stack", site->stack);
  json_out_close(out);
}

static void write_category(JsonOut *out, const Difference *category) {
  json_out_object(out, NULL);
  json_out_string(out, "path", category->category);
  write_amounts(out, category->amounts);
  json_out_close(out);
}

static void write_caveats(JsonOut *out, const Diff *diff) {
  Analysis *before = diff->sides[BEFORE].view->analysis, *after = diff->sides[AFTER].view->analysis;
  json_out_bool(out, "estimated", before->sampled || after->sampled);
  json_out_bool(out, "incomplete", before->incomplete || after->incomplete);
  json_out_bool(out, "running", before->running || after->running);
  json_out_array(out, "warnings");
  g_auto(GStrv) warnings = analyses_warnings((Analysis *[SIDES]){before, after}, SIDES);
  for (char **warning = warnings; *warning; warning++) json_out_string(out, NULL, *warning);
  json_out_close(out);
}

void diff_print_json(const Diff *diff, size_t limit) {
  JsonOut *out = &(JsonOut){.file = stdout};
  json_out_object(out, NULL);
  json_out_string(out, "by", measure_name(diff->by));
  write_amounts(out,
                (Amount[]){diff_total(diff, BEFORE, diff->by), diff_total(diff, AFTER, diff->by)});
  for (int side = BEFORE; side < SIDES; side++) write_side(out, diff, side);
  json_out_array(out, "categories");
  for (guint i = 0; i < diff->categories->len; i++) write_category(out, diff->categories->pdata[i]);
  json_out_close(out);
  json_out_array(out, "sites");
  for (size_t i = 0; i < diff_shown(diff->sites, limit); i++)
    write_site(out, diff, diff->sites->pdata[i]);
  json_out_close(out);
  write_caveats(out, diff);
  json_out_close(out);
}
