#include "compare/check.h"
#include "view/markdown.h"

static const char *result_of(const Limit *limit) {
  if (limit_exceeded(limit)) return "**Exceeded**";
  return limit->doubt ? "**Cannot be checked**" : "Holds";
}

static void print_limits(const Check *check) {
  bool has_baseline = false;
  FOR_EACH_LIMIT(limit, check) has_baseline |= limit->allowance.is_relative;
  printf("\n| Limit |%s Allowed | Actual | Result |\n|---|%s--:|--:|---|\n",
         has_baseline ? " Baseline |" : "", has_baseline ? "--:|" : "");
  FOR_EACH_LIMIT(limit, check) {
    g_autofree char *title = limit_title(limit), *cell = markdown_cell(title);
    printf("| %s |", cell);
    if (has_baseline)
      printf(" %s |",
             limit->allowance.is_relative ? limit_format(limit, limit->baseline).text : "");
    printf(" %s | %s | %s |\n", limit_format(limit, limit->allowed).text,
           limit_format(limit, limit->actual).text, result_of(limit));
  }
}

static void print_reason(const char *start, const char *reason) {
  g_autofree char *code = markdown_code(reason);
  printf("\n%s %s\n", start, code);
}

static void print_sites(const Limit *limit, View *view) {
  printf("\n| %s | Site | Command |\n|--:|---|---|\n",
         limit->allowance.is_relative ? "Rise" : "Size");
  for (size_t i = 0; i < limit->sites.count; i++) {
    const Site *site = &limit->sites.sites[i];
    g_autofree char *stack = markdown_stack_cell(view, site->stack);
    g_autofree char *command = markdown_cell(site->process->command);
    printf("| %s | %s | %s |\n", limit_format(limit, site->weight).text, stack, command);
  }
}

static void print_culprits(const Limit *limit, size_t most) {
  const GArray *culprits = limit->culprits;
  if (culprits->len < 2) return;
  size_t shown = most ? MIN(most, culprits->len) : culprits->len;
  printf("\nIn %s:\n\n", format_plural(culprits->len, "process").text);
  for (size_t i = 0; i < shown; i++) {
    const Culprit *culprit = &g_array_index(culprits, Culprit, i);
    g_autofree char *command = markdown_code(culprit->process->command);
    printf("- %s in %s\n", limit_format(limit, culprit->weight).text, command);
  }
  if (shown < culprits->len) printf("- and %s more\n", format_count(culprits->len - shown).text);
}

static void print_failure(const Limit *limit, View *view, size_t most_culprits) {
  g_autofree char *title = limit_title(limit);
  print_reason("####", title);
  if (!limit_exceeded(limit)) {
    print_reason("It cannot be checked:", limit->doubt);
    return;
  }
  print_sites(limit, view);
  print_culprits(limit, most_culprits);
  if (limit->baseline_doubt) print_reason("The baseline may lack some:", limit->baseline_doubt);
  const Process *tool = limit_system_tool(limit);
  g_autofree char *option = tool ? g_strconcat("--skip-program ", tool->name, NULL) : NULL;
  if (tool) print_reason("To leave out the system's own tool, add", option);
}

void check_print_markdown(const Check *check, View *view, size_t most_culprits) {
  printf("### Memory check\n\n**%s**\n", check_headline(check).text);
  print_limits(check);
  if (check->suppressed.blocks)
    printf("\nSuppressions hide %s.\n", format_amount(check->suppressed).text);
  markdown_print_caveats(view, "The recording");
  FOR_EACH_LIMIT(limit, check)
    if (!limit_holds(limit)) print_failure(limit, view, most_culprits);
}
