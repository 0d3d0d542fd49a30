/* Which part of the program owns the memory at a moment, as a tree of categories.
 *
 * Several processes are added up, each at its own moment and its own peaks. */
#ifndef HEAPLEDGER_CATEGORIES_CATEGORIES_H
#define HEAPLEDGER_CATEGORIES_CATEGORIES_H

#include "index/selection.h"
#include "view/view.h"

typedef struct {
  const Category *category;
  Amount shallow;      /* Its own blocks. */
  Amount deep;         /* With those of its descendants. */
  uint64_t peak_bytes; /* The most that `deep` ever was, whatever the moment. */
  SiteList sites;      /* Of the shallow blocks. */
  GPtrArray *children; /* CategoryRow *, largest first. */
} CategoryRow;

typedef struct {
  Analysis *analysis;
  Moment at;
  unsigned processes; /* How many reached the moment. */
  Amount total;       /* The sum of the roots. */
  GPtrArray *roots;   /* CategoryRow *, largest first. */
  GPtrArray *rows;    /* Every category that ever had a block, each before its children. */
  GPtrArray *by_id;   /* Private. */
} CategoryReport;

/* `arrivals` (Arrival) are the processes that reach `at`, and `processes` (Process *) all those
 * whose peaks count. It keeps `limit` sites in each category, or all for 0. */
CategoryReport *category_report_new(Analysis *analysis, const Moment *at, const GArray *arrivals,
                                    const GPtrArray *processes, size_t limit);
void category_report_free(CategoryReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CategoryReport, category_report_free)

/* ---- Views (categories_view.c, first_rules.c) ----------------------------------------------- */

/* The last two are for the commands that it suggests. `at` is the moment as typed, or NULL. */
void category_report_print(const CategoryReport *report, View *view, const char *at,
                           bool has_rules);

/* Writes the members of the report's object. */
void category_report_write_json(const CategoryReport *report, View *view);

/* Prints a rules file that gives each of the functions that hold most a category of its own. The
 * report must have kept all its sites. */
void category_report_print_rules(const CategoryReport *report);

#endif
