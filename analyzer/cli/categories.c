#include "cli/commands.h"

#include "analysis/classifier.h"
#include "categories/categories.h"

enum { SITES_IN_A_CATEGORY = 3 };

static gboolean suggest_rules;

static const GOptionEntry options[] = {
    {"suggest-rules", 0, 0, G_OPTION_ARG_NONE, &suggest_rules,
     "Print a first rules file, made from the functions that hold most", NULL},
    {0},
};

static void show(const CategoryReport *report, const Request *request) {
  if (suggest_rules)
    category_report_print_rules(report);
  else if (request->json)
    VIEW_JSON_REPORT(request->view, category_report_write_json(report, request->view));
  else
    category_report_print(report, request->view, request->at_text, request->options.rules);
}

static bool run(Request *request, GError **error) {
  if (suggest_rules && request->json)
    return fail(error, "--suggest-rules prints a rules file, so it cannot go with --json");
  g_autoptr(GArray) arrivals = index_arrivals(request->analysis, &request->at, error);
  if (!arrivals) return false;
  g_autoptr(GPtrArray) processes = analysis_selected(request->analysis);
  g_autoptr(CategoryReport) report = category_report_new(
      request->analysis, &request->at, arrivals, processes, suggest_rules ? 0 : request->limit);
  categories_warn_of_unused_rules(request->analysis);
  show(report, request);
  return true;
}

const Command categories_command = {
    .name = "categories",
    .summary = "Which part of the program owns the memory",
    .description = "With no rules, a block belongs to the library or program that asked for it.\n"
                   "--at is the peak by default, and --limit counts the sites of each category.\n\n"
                   "Example:\n"
                   "  heapledger categories --suggest-rules > my.rules\n"
                   "  heapledger categories --rules my.rules --at end",
    .flags = TAKES_REPORT | TAKES_AT,
    .default_limit = SITES_IN_A_CATEGORY,
    .default_at = MOMENT_PEAK,
    .options = options,
    .run = run,
};
