/* The category tree as text and as JSON. */
#include "categories/categories.h"

#include "base/text.h"

enum { NAME_COLUMNS = 40, INDENT_PER_LEVEL = 2, MAX_INDENT = 24, SITE_PREFIX_COLUMNS = 16 };

/* The child to follow while one holds most of its parent, as that says more than a root does. */
static const CategoryRow *main_owner(const CategoryReport *report) {
  const CategoryRow *owner = report->roots->pdata[0];
  while (owner->children->len > 0) {
    const CategoryRow *child = owner->children->pdata[0];
    if (child->deep.bytes <= owner->deep.bytes / 2) break;
    owner = child;
  }
  return owner;
}

static char *finding(const CategoryReport *report) {
  g_autofree char *moment = moment_describe(&report->at);
  if (report->total.blocks == 0) return g_strdup_printf("Nothing is live at %s.", moment);
  const CategoryRow *owner = main_owner(report);
  return g_strdup_printf("%s holds %s, %s of the %s that is live at %s.", owner->category->path,
                         format_bytes(owner->deep.bytes).text,
                         format_percent(owner->deep.bytes, report->total.bytes).text,
                         format_bytes(report->total.bytes).text, moment);
}

static void print_line(const CategoryReport *report, const char *name, unsigned depth,
                       Amount amount) {
  int indent = (int)MIN(depth * INDENT_PER_LEVEL, MAX_INDENT);
  g_autofree char *fitted = text_fit(name, NAME_COLUMNS - indent);
  int padding = NAME_COLUMNS - indent - (int)g_utf8_strlen(fitted, -1);
  printf("%*s%s%*s %10s %6s %13s", indent, "", fitted, padding, "", format_bytes(amount.bytes).text,
         format_percent(amount.bytes, report->total.bytes).text, format_count(amount.blocks).text);
}

static void print_rows(const CategoryReport *report, const GPtrArray *siblings) {
  for (guint i = 0; i < siblings->len; i++) {
    const CategoryRow *row = siblings->pdata[i];
    print_line(report, row->category->name, row->category->depth, row->deep);
    printf(" %11s %11s\n", format_bytes(row->shallow.bytes).text,
           format_bytes(row->peak_bytes).text);
    print_rows(report, row->children);
    if (row->shallow.blocks == 0 || row->shallow.blocks == row->deep.blocks) continue;
    print_line(report, "Other", row->category->depth + 1, row->shallow);
    putchar('\n');
  }
}

static void print_sites(const CategoryRow *row, View *view) {
  g_autofree char *path = text_fit(row->category->path, view_columns());
  printf("\n%s%s%s\n", style(STYLE_BOLD), path, style(STYLE_PLAIN));
  for (size_t i = 0; i < row->sites.count; i++) {
    const Site *site = &row->sites.sites[i];
    if (view->full_stacks) {
      view_print_site(view, site, i + 1, row->shallow.bytes);
      continue;
    }
    g_autofree char *line =
        view_stack_line(view, site->stack, view_columns() - SITE_PREFIX_COLUMNS);
    printf("  %10s  %s\n", format_bytes(site->amount.bytes).text, line);
  }
}

/* Sites of categories under this share would only bury those that matter. */
static bool worth_sites(const CategoryReport *report, const CategoryRow *row, const View *view) {
  enum { SMALLEST_SHARE = 100 };
  return row->sites.count > 0 &&
         (view->full_stacks || row->shallow.bytes >= report->total.bytes / SMALLEST_SHARE);
}

static void print_next_steps(const CategoryReport *report, View *view, const char *at,
                             bool has_rules) {
  g_autofree char *path = text_shell_word(main_owner(report)->category->path);
  g_autofree char *moment = text_shell_word(at ?: "peak");
  g_autofree char *options = g_strdup_printf("--at %s --category %s", moment, path);
  print_heading("Next");
  view_print_command(view, "top", options, "its call sites");
  if (!has_rules)
    view_print_command(view, "categories", "--suggest-rules > my.rules", "a finer tree to edit");
}

void category_report_print(const CategoryReport *report, View *view, const char *at,
                           bool has_rules) {
  g_autofree char *sentence = finding(report);
  print_paragraph(STYLE_BOLD, "%s", sentence);
  if (report->processes > 1)
    print_paragraph(STYLE_DIM, "This adds up %s, which need not have run at once. --pid picks one.",
                    format_plural(report->processes, "process").text);
  view_print_caveats(view);
  view_print_other_heaps(view);
  if (report->rows->len == 0) return;
  printf("\n%s%-*s %10s %6s %13s %11s %11s%s\n", style(STYLE_DIM), NAME_COLUMNS, "Category", "Deep",
         "Share", "Blocks", "Shallow", "Own peak", style(STYLE_PLAIN));
  print_rows(report, report->roots);
  for (guint i = 0; i < report->rows->len; i++)
    if (worth_sites(report, report->rows->pdata[i], view))
      print_sites(report->rows->pdata[i], view);
  if (report->total.blocks > 0) print_next_steps(report, view, at, has_rules);
}

static void write_row(const CategoryRow *row, View *view) {
  JsonOut *json = &view->json;
  json_out_object(json, NULL);
  json_out_string(json, "path", row->category->path);
  json_out_string(json, "name", row->category->name);
  json_out_unsigned(json, "code", row->category->code);
  json_out_unsigned(json, "depth", row->category->depth);
  json_out_unsigned(json, "shallow_bytes", row->shallow.bytes);
  json_out_unsigned(json, "deep_bytes", row->deep.bytes);
  json_out_unsigned(json, "shallow_blocks", row->shallow.blocks);
  json_out_unsigned(json, "deep_blocks", row->deep.blocks);
  json_out_unsigned(json, "peak_bytes", row->peak_bytes);
  view_json_sites(view, "sites", &row->sites);
  json_out_close(json);
}

void category_report_write_json(const CategoryReport *report, View *view) {
  JsonOut *json = &view->json;
  g_autofree char *sentence = finding(report);
  g_autofree char *moment = moment_describe(&report->at);
  json_out_string(json, "finding", sentence);
  json_out_string(json, "moment", moment);
  json_out_unsigned(json, "live_bytes", report->total.bytes);
  json_out_unsigned(json, "live_blocks", report->total.blocks);
  json_out_array(json, "categories");
  for (guint i = 0; i < report->rows->len; i++) write_row(report->rows->pdata[i], view);
  json_out_close(json);
}
