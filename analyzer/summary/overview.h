/* The whole picture in three findings: what is lost, what RSS is made of, and what is growing. They
 * look up few symbols. */
#ifndef HEAPLEDGER_SUMMARY_OVERVIEW_H
#define HEAPLEDGER_SUMMARY_OVERVIEW_H

#include "growth/growth.h"
#include "leaks/leaks.h"
#include "resident/gap_evidence.h"

typedef struct {
  const char *command;      /* The report that tells more. */
  const char *purpose;      /* What it would tell. */
  const Process *process;   /* The one to run it on, or NULL for all. */
  char *text;               /* Whole sentences, which hold users' text. */
  const Evidence *evidence; /* That report's own. */
  bool is_minor;            /* Not worth a line of the summary. */
} Finding;

enum { FINDING_LEAKS, FINDING_RESIDENT, FINDING_GROWTH, FINDINGS };

typedef struct {
  Analysis *analysis;
  Leaks *leaks;
  GPtrArray *choices; /* See choices_make(). */
  GapEvidence gaps;
  Growth *growth;
  const Choice *largest; /* Of the process with the highest peak RSS. */
  Ledger ledger;         /* At that choice: measured, if it is a scan. */
  Finding findings[FINDINGS];
} Overview;

/* Fails only on a bad file of suppressions. */
Overview *overview_new(View *view, const LeakOptions *leaks, const GrowthOptions *growth,
                       GError **error);
void overview_free(Overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_free)

/* Has the index make ready for the reports that people run next. */
void overview_prepare_next(const Overview *overview);

/* The finding with most at stake, or NULL if nothing looks wrong. */
const Finding *overview_worst(const Overview *overview);

/* Writes its members into the open object. */
void finding_write_json(const Finding *finding, JsonOut *out);

/* Writes the members "findings", "lost_bytes", "growth_bytes" and "resident". */
void overview_write_json(const Overview *overview, View *view);

#endif
