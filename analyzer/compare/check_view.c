#include "compare/check.h"

static const char *const OPTION_NAMES[] = {
    [LIMIT_LOST] = "--max-lost",
    [LIMIT_PEAK] = "--max-peak",
    [LIMIT_ALLOCATIONS] = "--max-allocations",
    [LIMIT_BUDGET] = "--budget",
};

const char *limit_option(LimitKind kind) { return OPTION_NAMES[kind]; }

static const char *outcome_of(const Limit *limit) {
  if (limit_exceeded(limit)) return "exceeded";
  return limit->doubt ? "unknown" : "ok";
}

static ShortText format_figure(const Limit *limit, uint64_t figure) {
  return limit->kind == LIMIT_ALLOCATIONS ? format_count(figure) : format_bytes(figure);
}

/* "--max-peak 1.00 MiB" or "--budget Cache=1.00 MiB" */
static char *describe_limit(const Limit *limit) {
  return g_strdup_printf("%s %s%s%s", OPTION_NAMES[limit->kind],
                         limit->category ? limit->category : "", limit->category ? "=" : "",
                         format_figure(limit, limit->allowed).text);
}

static char *describe_actual(const Limit *limit) {
  ShortText actual = format_figure(limit, limit->actual);
  if (limit->kind == LIMIT_LOST) return g_strdup_printf("%s lost", actual.text);
  if (limit->kind == LIMIT_ALLOCATIONS)
    return g_strdup(format_plural(limit->actual, "allocation").text);
  if (!limit->process) return g_strdup("no block was recorded");
  return g_strdup_printf("a peak of %s in %s", actual.text, process_title(limit->process).text);
}

static void print_verdict(const Check *check) {
  unsigned exceeded = 0, unknown = 0;
  for (guint i = 0; i < check->limits->len; i++) {
    exceeded += limit_exceeded(check_limit(check, i));
    unknown += !limit_holds(check_limit(check, i));
  }
  if (exceeded)
    print_paragraph(STYLE_BAD, "Failed: %s exceeded.", format_plural(exceeded, "limit").text);
  else if (unknown)
    print_paragraph(STYLE_BAD, "Failed: %s could not be checked.",
                    format_plural(unknown, "limit").text);
  else
    print_paragraph(STYLE_GOOD, "Passed: every limit holds.");
}

static void print_limit(const Limit *limit) {
  g_autofree char *title = describe_limit(limit), *actual = describe_actual(limit);
  if (limit_exceeded(limit))
    print_paragraph(STYLE_BAD, "  %s is exceeded by %s: %s.", title,
                    format_figure(limit, limit->actual - limit->allowed).text, actual);
  else if (limit->doubt)
    print_paragraph(STYLE_BAD, "  %s cannot be checked: %s.", title, limit->doubt);
  else
    print_paragraph(STYLE_PLAIN, "  %s holds: %s.", title, actual);
}

static void print_sites(const Limit *limit, View *view) {
  g_autofree char *title = describe_limit(limit);
  putchar('\n');
  print_paragraph(STYLE_BOLD, "The largest sites behind %s:", title);
  for (size_t i = 0; i < limit->sites.count; i++) {
    putchar('\n');
    view_print_site(view, &limit->sites.sites[i], i + 1,
                    limit->kind == LIMIT_ALLOCATIONS ? 0 : limit->actual);
  }
}

void check_print_text(const Check *check, View *view) {
  print_verdict(check);
  for (guint i = 0; i < check->limits->len; i++) print_limit(check_limit(check, i));
  if (check->suppressed.blocks)
    print_paragraph(STYLE_PLAIN, "Suppressions hide %s in %s.",
                    format_bytes(check->suppressed.bytes).text,
                    format_plural(check->suppressed.blocks, "block").text);
  view_print_caveats(view);
  view_print_other_heaps(view);
  for (guint i = 0; i < check->limits->len; i++)
    if (limit_exceeded(check_limit(check, i))) print_sites(check_limit(check, i), view);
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
  view_json_sites(view, "sites", &limit->sites);
  json_out_close(out);
}

void check_print_json(const Check *check, View *view) {
  JsonOut *out = view_json_begin(view);
  json_out_bool(out, "passed", check_passed(check));
  json_out_unsigned(out, "suppressed_bytes", check->suppressed.bytes);
  json_out_array(out, "limits");
  for (guint i = 0; i < check->limits->len; i++) write_limit(check_limit(check, i), view);
  json_out_close(out);
  view_json_end(view);
}
