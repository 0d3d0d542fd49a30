#include "base/text.h"
#include "compare/check.h"

enum { SHOWN_CULPRITS = 10, CULPRIT_PREFIX_COLUMNS = 16 };

static const char *const OPTION_NAMES[] = {
    [LIMIT_LOST] = "--max-lost", [LIMIT_NEW_LEAKS] = "--no-new-leaks",
    [LIMIT_PEAK] = "--max-peak", [LIMIT_ALLOCATIONS] = "--max-allocations",
    [LIMIT_BUDGET] = "--budget",
};

const char *limit_option(LimitKind kind) { return OPTION_NAMES[kind]; }

static const char *outcome_of(const Limit *limit) {
  if (limit_exceeded(limit)) return "exceeded";
  return limit->doubt ? "unknown" : "ok";
}

ShortText limit_format(const Limit *limit, uint64_t figure) {
  return limit->kind == LIMIT_ALLOCATIONS ? format_count(figure) : format_bytes(figure);
}

char *limit_title(const Limit *limit) {
  GString *title = g_string_new(OPTION_NAMES[limit->kind]);
  if (limit->kind == LIMIT_NEW_LEAKS) return g_string_free(title, false);
  g_string_append_printf(title, " %s%s%s", limit->category ?: "", limit->category ? "=" : "",
                         limit->allowance.is_relative ? "+" : "");
  if (limit->allowance.percent > 0)
    g_string_append_printf(title, "%g%%", limit->allowance.percent);
  else
    g_string_append(title, limit_format(limit, limit->allowance.amount).text);
  return g_string_free(title, false);
}

ShortText check_headline(const Check *check) {
  unsigned exceeded = 0, unknown = 0;
  FOR_EACH_LIMIT(limit, check) {
    exceeded += limit_exceeded(limit);
    unknown += !limit_holds(limit);
  }
  ShortText headline = {"Passed: every limit holds."};
  if (unknown)
    g_snprintf(headline.text, sizeof headline.text, "Failed: %s %s.",
               format_plural(exceeded ?: unknown, "limit").text,
               exceeded ? "exceeded" : "could not be checked");
  return headline;
}

/* The program that was started is the subject, wherever it is installed. */
const Process *limit_system_tool(const Limit *limit) {
  for (guint i = 0; i < limit->culprits->len; i++) {
    const Process *process = g_array_index(limit->culprits, Culprit, i).process;
    const char *path = process->image->header.executable;
    if (process->parent && (g_str_has_prefix(path, "/usr/bin/") || g_str_has_prefix(path, "/bin/")))
      return process;
  }
  return NULL;
}

/* ---- Text ------------------------------------------------------------------------------------ */

static char *describe_figure(const Limit *limit) {
  ShortText actual = limit_format(limit, limit->actual);
  if (limit->kind == LIMIT_LOST) return g_strdup_printf("%s lost", actual.text);
  if (limit->kind == LIMIT_NEW_LEAKS) return g_strdup_printf("%s lost at new sites", actual.text);
  if (limit->kind == LIMIT_ALLOCATIONS)
    return g_strdup(format_plural(limit->actual, "allocation").text);
  if (!limit->process) return g_strdup("no block was recorded");
  return g_strdup_printf("a peak of %s in %s", actual.text, process_title(limit->process).text);
}

static char *describe_actual(const Limit *limit) {
  g_autofree char *figure = describe_figure(limit);
  if (!limit->allowance.is_relative || limit->kind == LIMIT_NEW_LEAKS)
    return g_steal_pointer(&figure);
  return g_strdup_printf("%s, against %s in the baseline", figure,
                         limit_format(limit, limit->baseline).text);
}

static void print_limit(const Limit *limit) {
  g_autofree char *title = limit_title(limit), *actual = describe_actual(limit);
  if (limit_exceeded(limit) && limit->kind == LIMIT_NEW_LEAKS)
    print_paragraph(STYLE_BAD, "  %s fails: %s.", title, actual);
  else if (limit_exceeded(limit))
    print_paragraph(STYLE_BAD, "  %s is exceeded by %s: %s.", title,
                    limit_format(limit, limit->actual - limit->allowed).text, actual);
  else if (limit->doubt)
    print_paragraph(STYLE_BAD, "  %s cannot be checked: %s.", title, limit->doubt);
  else
    print_paragraph(STYLE_PLAIN, "  %s holds: %s.", title, actual);
  if (limit_exceeded(limit) && limit->baseline_doubt)
    print_paragraph(STYLE_PLAIN, "    The baseline may lack some: %s.", limit->baseline_doubt);
}

static void print_culprits(const Limit *limit) {
  const GArray *culprits = limit->culprits;
  for (guint i = 0; i < MIN(culprits->len, SHOWN_CULPRITS); i++) {
    const Culprit *culprit = &g_array_index(culprits, Culprit, i);
    g_autofree char *command =
        text_fit(culprit->process->command, view_columns() - CULPRIT_PREFIX_COLUMNS);
    printf("  %12s  %s\n", limit_format(limit, culprit->weight).text, command);
  }
  if (culprits->len > SHOWN_CULPRITS)
    printf("  and %s more (--json)\n", format_count(culprits->len - SHOWN_CULPRITS).text);
  const Process *tool = limit_system_tool(limit);
  g_autofree char *name = tool ? text_shell_word(tool->name) : NULL;
  if (tool)
    print_paragraph(STYLE_PLAIN, "To leave out the system's own %s, add --skip-program %s.", name,
                    name);
}

static void print_sites(const Limit *limit, View *view) {
  bool shows_rise = limit->allowance.is_relative && limit->kind != LIMIT_NEW_LEAKS;
  g_autofree char *title = limit_title(limit);
  putchar('\n');
  print_paragraph(STYLE_BOLD, "%s behind %s:", shows_rise ? "The rise" : "The commands and sites",
                  title);
  print_culprits(limit);
  for (size_t i = 0; i < limit->sites.count; i++) {
    const Site *site = &limit->sites.sites[i];
    putchar('\n');
    view_print_site(view, site, i + 1, limit->kind == LIMIT_ALLOCATIONS ? 0 : limit->actual);
    if (shows_rise)
      print_paragraph(STYLE_PLAIN, "  That is %s more than in the baseline.",
                      limit_format(limit, site->weight).text);
  }
}

void check_print_text(const Check *check, View *view) {
  print_paragraph(check_passed(check) ? STYLE_GOOD : STYLE_BAD, "%s", check_headline(check).text);
  FOR_EACH_LIMIT(limit, check) print_limit(limit);
  if (check->suppressed.blocks)
    print_paragraph(STYLE_PLAIN, "Suppressions hide %s.", format_amount(check->suppressed).text);
  view_print_caveats(view);
  view_print_other_heaps(view);
  FOR_EACH_LIMIT(limit, check)
    if (limit_exceeded(limit)) print_sites(limit, view);
}

/* ---- JSON ------------------------------------------------------------------------------------ */

static void write_culprits(const Limit *limit, JsonOut *out) {
  json_out_array(out, "processes");
  for (guint i = 0; i < limit->culprits->len; i++) {
    const Culprit *culprit = &g_array_index(limit->culprits, Culprit, i);
    json_out_object(out, NULL);
    json_out_unsigned(out, "pid", culprit->process->pid);
    json_out_unsigned(out, "upid", culprit->process->upid);
    json_out_string(out, "command", culprit->process->command);
    json_out_unsigned(out, "amount", culprit->weight);
    json_out_close(out);
  }
  json_out_close(out);
}

static void write_limit(const Limit *limit, View *view) {
  JsonOut *out = &view->json;
  json_out_object(out, NULL);
  json_out_string(out, "option", OPTION_NAMES[limit->kind]);
  json_out_string(out, "category", limit->category);
  json_out_unsigned(out, "allowed", limit->allowed);
  json_out_unsigned(out, "actual", limit->actual);
  json_out_string(out, "outcome", outcome_of(limit));
  json_out_string(out, "doubt", limit->doubt);
  json_out_value(out, "baseline",
                 limit->allowance.is_relative ? json_integer((json_int_t)limit->baseline) : NULL);
  json_out_string(out, "baseline_doubt", limit_exceeded(limit) ? limit->baseline_doubt : NULL);
  write_culprits(limit, out);
  view_json_sites(view, "sites", &limit->sites);
  json_out_close(out);
}

void check_print_json(const Check *check, View *view) {
  JsonOut *out = view_json_begin(view);
  json_out_bool(out, "passed", check_passed(check));
  json_out_unsigned(out, "suppressed_bytes", check->suppressed.bytes);
  json_out_array(out, "limits");
  FOR_EACH_LIMIT(limit, check) write_limit(limit, view);
  json_out_close(out);
  view_json_end(view);
}
