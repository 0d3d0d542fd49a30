/* The whole picture in three findings: what is lost, what RSS is made of, and what is growing. They
 * share one replay, and look up few symbols. */
#ifndef HEAPLEDGER_SUMMARY_OVERVIEW_H
#define HEAPLEDGER_SUMMARY_OVERVIEW_H

#include "growth/growth.h"
#include "leaks/leaks.h"
#include "resident/survey.h"

typedef struct {
  const char *command;    /* The report that tells more. */
  const char *purpose;    /* What it would tell. */
  const Process *process; /* The one to run it on, or NULL for all. */
  char *text;             /* Whole sentences, which hold users' text. */
  uint64_t trouble_bytes; /* How much memory is at stake, or 0 if nothing looks wrong. */
  bool is_minor;          /* Not worth a line of the summary. */
} Finding;

enum { FINDING_LEAKS, FINDING_RESIDENT, FINDING_GROWTH, FINDINGS };
enum { OVERVIEW_OBSERVERS = 3 };

typedef struct {
  Analysis *analysis;
  Leaks *leaks;
  Survey *survey;
  Growth *growth;
  size_t limit;
  const ProcessSurvey *largest;
  Finding findings[FINDINGS];
} Overview;

/* Takes over `leaks`. Its lists, and that of `growth`, will have up to `limit` sites. */
Overview *overview_new(Leaks *leaks, size_t limit);
void overview_free(Overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_free)

/* Replay with these, and then finish it. */
void overview_observers(Overview *overview, Observer observers[static OVERVIEW_OBSERVERS]);
void overview_finish(Overview *overview, const Process *largest, View *view);

/* The finding with most at stake, or NULL if nothing looks wrong. */
const Finding *overview_worst(const Overview *overview);

/* Writes the members "findings", "lost_bytes", "growth_bytes" and "resident". */
void overview_write_json(const Overview *overview, View *view);

#endif
