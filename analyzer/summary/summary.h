/* What happened in a recording, process by process. */
#ifndef HEAPLEDGER_SUMMARY_SUMMARY_H
#define HEAPLEDGER_SUMMARY_SUMMARY_H

#include "summary/overview.h"

typedef struct {
  Analysis *analysis;
  size_t limit;
  GPtrArray *processes;    /* Process *, by peak RSS. */
  Totals *totals;          /* Of each of those. */
  SiteList heap, mappings; /* The sites at the peaks of the first. */
  GPtrArray *custodians;   /* Custodian *, of all, if they were only scanned. */
  Overview *overview;
} Summary;

Summary *summary_new(View *view, size_t limit);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

static inline const Process *summary_largest(const Summary *summary) {
  return summary->processes->pdata[0];
}

static inline size_t summary_shown_custodians(const Summary *summary) {
  return MIN(summary->custodians->len, summary->limit ?: SIZE_MAX);
}

/* Whether the process held much of its memory in mappings of its own, as gcc's cc1plus does. */
bool summary_mappings_matter(const Process *process);

void summary_print(const Summary *summary, View *view);
/* Writes the members of the report's object. */
void summary_write_json(const Summary *summary, View *view);

/* The totals of `processes` (Process *), in their order. The caller frees them. */
Totals *summary_totals(Analysis *analysis, const GPtrArray *processes);
/* Writes just its member "processes". */
void summary_write_processes(const GPtrArray *processes, const Totals *totals, View *view);

#endif
