#include "compare/diff.h"
#include "view/markdown.h"

static void print_columns(const char *title) {
  printf("\n| %s | Before | After | Change |\n|---|--:|--:|--:|\n", title);
}

static void print_row(const char *name, DiffRow row) {
  printf("| %s | %s | %s | %s |\n", name, row.before.text, row.after.text, row.change.text);
}

static void print_total(const char *title, const char *by G_GNUC_UNUSED, DiffRow row) {
  print_row(title, row);
}

static char *name_of(const Diff *diff, const Difference *change) {
  if (change->holder.name) return markdown_cell(change->holder.name);
  return change->category ? markdown_cell(change->category)
                          : markdown_stack_cell(diff->sides[change->side].view, change->stack);
}

static void print_changes(const Diff *diff, const char *title, const GPtrArray *changes,
                          size_t limit) {
  size_t count = diff_shown(changes, limit);
  if (count) print_columns(title);
  for (size_t i = 0; i < count; i++) {
    const Difference *change = changes->pdata[i];
    g_autofree char *name = name_of(diff, change);
    print_row(name, diff_row(diff->by, change->amounts));
  }
  if (count < changes->len) printf("\nAnd %s more.\n", format_count(changes->len - count).text);
}

void diff_print_markdown(const Diff *diff, size_t limit) {
  g_autofree char *finding = diff_finding(diff);
  g_autofree char *before = markdown_code(diff->sides[BEFORE].name);
  g_autofree char *after = markdown_code(diff->sides[AFTER].name);
  printf("### Memory from %s to %s\n\n**%s**\n", before, after, finding);
  print_columns("Total");
  diff_print_totals(diff, print_total);
  markdown_print_caveats(diff->sides[BEFORE].view, "The first recording");
  markdown_print_caveats(diff->sides[AFTER].view, "The second recording");
  if (diff->categories->len > 1) print_changes(diff, "Category", diff->categories, limit);
  print_changes(diff, diff->of_scans ? "Held by" : "Site", diff->sites, limit);
}
