#include "index/retire.h"

#include "index/playhead.h"

enum { NEWEST_SPARED = 64, LEAST_SHARE_WORTH_IT = 8 };

static bool has_no_events(const Process *process) {
  return process_is_folded(process) && process->image->folded->flags & FOLDED_ALL_EVENTS;
}

/* Times count from the first process. A parent expects a trace of each child until a fold has
 * passed its start, and a trace that is still there would come back as a new process. */
static bool is_out_of_use(const Process *process) {
  const Process *parent = process->parent;
  return process->upid > 1 && has_no_events(process) &&
         (!parent || has_no_events(parent) ||
          (process_is_folded(parent) &&
           process_detail_start(parent).time > process_detail_start(process).time)) &&
         !g_file_test(process->image->path, G_FILE_TEST_EXISTS);
}

static bool has_only_needless_scans(Playhead *playhead, const Process *process,
                                    ScanTest is_needless) {
  FOR_EACH_KEPT_STATE(state, process->image->folded)
    if (state->kind == KEPT_AT_SCAN && !(playhead_seek(playhead, process, point_of_kept(state)) &&
                                         is_needless(playhead_state(playhead))))
      return false;
  return true;
}

/* Sets the flag and the totals of each. */
static void find_candidates(Analysis *analysis, ScanTest is_needless, guint ended, bool *goes,
                            Totals *totals) {
  g_autoptr(Playhead) playhead = playhead_new(analysis);
  for (guint upid = 1, seen = 0, found = 0; seen + NEWEST_SPARED < ended && found < ended / 2;
       upid++) {
    const Process *process = analysis_process(analysis, upid);
    seen += has_no_events(process);
    goes[upid] = is_out_of_use(process) &&
                 has_only_needless_scans(playhead, process, is_needless) &&
                 playhead_seek(playhead, process, process_detail_start(process));
    if (goes[upid]) totals[upid] = playhead_state(playhead)->figures.totals[ON_MALLOC];
    found += goes[upid];
  }
}

/* One that stays needs its ancestors, and what it became by exec. Returns how many go. */
static guint spare_relatives(const Analysis *analysis, bool *goes) {
  guint count = 0;
  for (Upid upid = analysis->processes->len; --upid;) {
    const Process *parent = analysis_process(analysis, upid)->parent;
    if (parent && !goes[upid]) goes[parent->upid] = false;
  }
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    const Process *successor = analysis_process(analysis, upid)->successor;
    if (successor && !goes[upid]) goes[successor->upid] = false;
    count += goes[upid];
  }
  return count;
}

static RetiredProgram *program_named(GArray *programs, const char *name) {
  FOR_EACH_RETIRED(program, programs)
    if (g_str_equal(program->name, name)) return program;
  g_array_append_val(programs, ((RetiredProgram){.name = g_strdup(name)}));
  return &g_array_index(programs, RetiredProgram, programs->len - 1);
}

static void add_to_program(RetiredProgram *program, const Process *process, const Totals *totals) {
  program->processes++;
  program->orphans += !process->parent;
  program->allocations += totals->allocated.blocks;
  program->allocated_bytes += totals->allocated.bytes;
  program->live_bytes += totals->live.bytes;
  program->peak_bytes = MAX(program->peak_bytes, totals->peak.amount.bytes);
  program->last_time = MAX(program->last_time, process_detail_start(process).time);
}

bool *retire_oldest(Analysis *analysis, ScanTest is_needless, GArray *programs) {
  guint count = analysis->processes->len, ended = 0;
  for (Upid upid = 1; upid < count; upid++)
    ended += has_no_events(analysis_process(analysis, upid));
  g_autofree bool *goes = g_new0(bool, count);
  g_autofree Totals *totals = g_new0(Totals, count);
  find_candidates(analysis, is_needless, ended, goes, totals);
  if (spare_relatives(analysis, goes) <= ended / LEAST_SHARE_WORTH_IT) return NULL;
  for (Upid upid = 1; upid < count; upid++) {
    const Process *process = analysis_process(analysis, upid);
    if (goes[upid]) add_to_program(program_named(programs, process->name), process, &totals[upid]);
  }
  return g_steal_pointer(&goes);
}

void retire_threads(Analysis *analysis, const Process *process) {
  for (guint i = 0; i < process->threads->len; i++) {
    Thread *thread = analysis_thread(analysis, g_array_index(process->threads, Utid, i));
    *thread = (Thread){thread->utid, thread->upid, .name = "", .is_stray = true};
  }
}
