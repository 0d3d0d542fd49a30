#include "growth/job.h"

#include "index/index.h"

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
    /* A server's compiler makes new code out of old for as long as it runs. */
    if (code_frame(code, frame)->kind == FRAME_IS_GENERATED) continue;
    bool *is_seen = VECTOR_AT(seen, bool, frame);
    fresh += !*is_seen;
    *is_seen = true;
  }
  return fresh;
}

static bool keeps_reaching_new_code(Analysis *analysis, const Process *process) {
  g_autoptr(Windows) windows = index_bare_windows(analysis, process, ON_MALLOC);
  g_autoptr(GArray) bins = index_bare_bins(analysis, process);
  uint64_t quarter_ns = process_duration(process) / QUARTERS + 1;
  g_auto(Vector) seen = {0};
  unsigned fresh[QUARTERS] = {0}, all = 0;
  guint known = 0; /* Bins are numbered in order of first use. */
  for (size_t i = 0; i < windows_count(windows); i++) {
    uint64_t age = excess(windows_at(windows, i)->start_time, process->image->header.start_time);
    for (; known < MIN(windows_at(windows, i)->groups, bins->len); known++) {
      unsigned count = mark_frames(analysis->code, g_array_index(bins, Bin, known).stack, &seen);
      fresh[MIN(age / quarter_ns, QUARTERS - 1)] += count;
      all += count;
    }
  }
  for (int quarter = 1; quarter < QUARTERS - 1; quarter++)
    if (fresh[quarter] < MAX(LEAST_FRAMES, all / LEAST_PART)) return false;
  return true;
}

static void archive_answer(void *is_job, Archive *archive) {
  *(bool *)is_job = archive_count(archive, *(bool *)is_job);
}

bool process_is_job(Analysis *analysis, const Process *process) {
  Memo memo = {"job", 0, process->figures.now};
  bool is_job = false;
  if (!process_has_wound_down(process) ||
      index_recall(analysis, process, memo, archive_answer, &is_job))
    return is_job;
  is_job = keeps_reaching_new_code(analysis, process);
  index_remember(analysis, process, memo, archive_answer, &is_job);
  return is_job;
}
