/* What happened in a recording, process by process. */
#ifndef HEAPLEDGER_SUMMARY_SUMMARY_H
#define HEAPLEDGER_SUMMARY_SUMMARY_H

#include "index/site_tally.h"
#include "summary/overview.h"

/* The sites at the peak of the process with the highest peak RSS. */
typedef struct {
  const Process *process;
  SiteList sites;
  SiteTally *tally;
} PeakSites;

typedef struct {
  Analysis *analysis;
  size_t limit;
  GPtrArray *processes; /* Process *, by peak RSS. */
  PeakSites heap, mappings;
  Overview *overview;
} Summary;

enum { SUMMARY_TALLIES = 2, SUMMARY_OBSERVERS = SUMMARY_TALLIES + OVERVIEW_OBSERVERS };

Summary *summary_new(Analysis *analysis, size_t limit);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* Replay with these, and then finish it. */
void summary_observers(Summary *summary, Observer observers[static SUMMARY_OBSERVERS]);
void summary_finish(Summary *summary, View *view);

static inline const Process *summary_largest(const Summary *summary) {
  return summary->processes->pdata[0];
}

/* Whether the process held much of its memory in mappings of its own, as gcc's cc1plus does. */
bool summary_mappings_matter(const Process *process);

void summary_print(const Summary *summary, View *view);
/* Writes the members of the report's object. */
void summary_write_json(const Summary *summary, View *view);

/* Writes just its member "processes", of those (Process *) that have been replayed. */
void summary_write_processes(const GPtrArray *processes, View *view);

#endif
