#include "growth/job.h"

#include "index/selection.h"

/* Frames stand for code. Whole stacks would not: a recursion makes new ones without end. */
enum {
  INNERMOST_FRAMES = 8,
  QUARTERS = 4,
  /* Both middle quarters of a job's life reach so many new frames, and such a part of all. The
     first and the last tell nothing, since every program starts up and shuts down. */
  LEAST_FRAMES = 50,
  LEAST_PART = 200,
};

static unsigned mark_frames(const Code *code, StackId stack, Vector *seen) {
  StackWalk walk = stack_walk(code->stacks, stack);
  unsigned fresh = 0;
  FrameId frame = 0;
  for (int i = 0; i < INNERMOST_FRAMES && stack_next(&walk, &frame); i++) {
    bool *is_seen = VECTOR_AT(seen, bool, frame);
    fresh += !*is_seen;
    *is_seen = true;
  }
  return fresh;
}

bool process_is_job(Analysis *analysis, const Process *process) {
  if (!process_has_wound_down(process)) return false;
  g_autoptr(Windows) windows =
      index_heap_windows(analysis, process, ON_MALLOC, process->figures.now);
  g_autoptr(GArray) bins = index_bins(analysis, process);
  uint64_t quarter_ns = process_duration(process) / QUARTERS + 1;
  g_auto(Vector) seen = {0};
  unsigned fresh[QUARTERS] = {0}, all = 0;
  guint known = 0; /* Bins are numbered in order of first use. */
  for (size_t i = 0; i < windows_count(windows); i++) {
    uint64_t age = excess(windows_at(windows, i)->start_time, process->image->header.start_time);
    guint end = known;
    FOR_EACH_CHANGE(change, windows, i) end = MAX(end, change->group - windows->first_group + 1);
    for (; known < MIN(end, bins->len); known++) {
      unsigned count = mark_frames(analysis->code, tally_row(bins, known)->bin.stack, &seen);
      fresh[MIN(age / quarter_ns, QUARTERS - 1)] += count;
      all += count;
    }
  }
  for (int quarter = 1; quarter < QUARTERS - 1; quarter++)
    if (fresh[quarter] < MAX(LEAST_FRAMES, all / LEAST_PART)) return false;
  return true;
}
