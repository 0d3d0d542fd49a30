/* The moments of one process that a reader can pick, with what each stack held then: the peak, the
 * marks, the snapshots, the end, the highs, and others spread over the run. */
#ifndef HEAPLEDGER_HTML_MOMENTS_H
#define HEAPLEDGER_HTML_MOMENTS_H

#include "base/json_out.h"
#include "index/live_steps.h"

typedef struct {
  const Process *process;
  GArray *bins; /* TallyRow, for each LiveChange.row. */
  size_t count;
  Moment *names;    /* MOMENT_POSITION for those that have no other. */
  LiveStep *steps;  /* In order. The last is the end. */
  uint64_t omitted; /* Marks and snapshots that came too thick and fast. */
  uint64_t omitted_highs;
} PageMoments;

PageMoments page_moments_find(Analysis *analysis, const Process *process);
void page_moments_clear(PageMoments *moments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PageMoments, page_moments_clear)

/* Writes the members "kind", "number", "name" if it has one, and "at", which is what --at takes for
 * it, as a word of a shell command. Its kind is not MOMENT_START or MOMENT_TIME. */
void page_moment_write_name(const Moment *moment, JsonOut *out);

#endif
