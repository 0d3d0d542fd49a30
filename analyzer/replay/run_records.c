/* The records of an event stream that allocate nothing: threads, time, marks, scopes and so on. */
#include "replay/run.h"

#include "base/number_map.h"

#include <math.h>
#include <string.h>

enum { MAX_ALIGNMENT_LOG2 = 63 };

void run_note(Run *run, Note note) {
  if (!note.time) note.time = run->state.figures.now.time;
  FOR_EACH_OBSERVER(observer, run, note) observer->note(observer->self, &run->state, &note);
}

void run_advance_time(Run *run, uint64_t time) {
  if (time <= run->state.figures.now.time) return;

  run_note(run, (Note){.kind = NOTE_TIME, .time = time});
  run->state.figures.now.time = time;
}

static const char *field_name(Run *run, Cursor *fields) {
  g_autofree char *name = field_string(fields);
  return analysis_intern_name(run->state.analysis, name);
}

/* A process's threads get the same ids in every replay, by the order in which they start. */
static Utid utid_of_next_thread(Run *run, uint32_t tid, const char *name) {
  GArray *known = run->process->threads;
  guint index = run->state.threads->len;
  bool is_new = index == known->len;
  Thread *thread = is_new ? analysis_add_thread(run->state.analysis, run->process)
                          : analysis_thread(run->state.analysis, g_array_index(known, Utid, index));
  if (is_new || run->names_threads)
    *thread =
        (Thread){thread->utid, thread->upid, tid, name, run->state.figures.now.time, 0, false};
  return thread->utid;
}

uint32_t run_start_thread(Run *run, uint32_t tid, const char *name) {
  ThreadState thread = {.utid = utid_of_next_thread(run, tid, name), .tid = tid};
  if (tid == run->process->pid) {
    thread.label = run->forker.label;
    thread.disables = run->forker.disables;
    thread.inherited_scopes = run->forker.inherited_scopes + run->forker.scope_depth;
  }
  guint number = g_array_append_val(run->state.threads, thread)->len;
  g_hash_table_insert(run->thread_by_tid, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(number));
  return number;
}

static Thread *facts_of(const Run *run, const ThreadState *thread) {
  return analysis_thread(run->state.analysis, thread->utid);
}

static bool apply_thread_record(Run *run, LaneState *lane, Record record) {
  if (record.type != RECORD_THREAD && record.type != RECORD_THREAD_NESTED &&
      record.type != RECORD_THREAD_NAME)
    return false;
  uint32_t tid = (uint32_t)field_number(&record.payload);
  const char *name = field_name(run, &record.payload);
  uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(run->thread_by_tid, GUINT_TO_POINTER(tid)));
  if (record.type == RECORD_THREAD || (record.type == RECORD_THREAD_NESTED && !known))
    lane->thread = run_start_thread(run, tid, name);
  else if (record.type == RECORD_THREAD_NESTED)
    lane->thread = known;
  else if (known && run->names_threads)
    facts_of(run, run_thread(run, known))->name = name;
  return true;
}

static void apply_rss(Run *run, const ThreadState *thread, Cursor *fields) {
  Figures *figures = &run->state.figures;
  RssSample *rss = &figures->rss;
  *rss = (RssSample){.position = figures->now.position,
                     .malloc_bytes = figures_live_bytes(figures, ON_MALLOC)};
  rss->resident_bytes = field_number(fields);
  rss->file_bytes = field_number(fields);
  field_number(fields); /* Virtual bytes. */
  uint64_t peak = field_number(fields);
  figures->peak_resident_bytes = MAX(figures->peak_resident_bytes, MAX(peak, rss->resident_bytes));
  run_note(run, (Note){.kind = NOTE_RSS, .thread = thread->utid});
}

static void apply_spawn(Run *run, const ThreadState *thread, Cursor *fields) {
  Notice spawn = {.kind = NOTICE_SPAWN, .pid = (uint32_t)field_number(fields)};
  spawn.text = field_name(run, fields);
  spawn.code = (uint32_t)field_number(fields);
  run_note(run, (Note){.kind = NOTE_SPAWN, .thread = thread->utid, .spawn = &spawn});
}

static void apply_misuse(Run *run, uint64_t kind) {
  Stat stat = kind == MISUSE_UNBALANCED_POP ? STAT_UNBALANCED_POPS
              : kind == MISUSE_TOO_DEEP     ? STAT_NESTED_TOO_DEEPLY
                                            : STAT_BAD_ARGUMENTS;
  run->state.figures.stats[stat]++;
}

static void apply_label(Run *run, ThreadState *thread, Record record) {
  Analysis *analysis = run->state.analysis;
  if (record.type == RECORD_LABEL_PUSH)
    thread->label =
        analysis_intern_label(analysis, thread->label, field_name(run, &record.payload));
  else if (thread->label)
    thread->label = ((const Label *)analysis->labels->pdata[thread->label])->parent;
  else
    run->state.figures.stats[STAT_UNBALANCED_POPS]++;
}

static void apply_scope_end(Run *run, ThreadState *thread) {
  if (thread->scope_depth)
    run_note(
        run,
        (Note){.kind = NOTE_SCOPE_END, .thread = thread->utid, .depth = --thread->scope_depth});
  else if (thread->inherited_scopes)
    thread->inherited_scopes--;
  else
    run->state.figures.stats[STAT_UNBALANCED_POPS]++;
}

static void apply_named(Run *run, ThreadState *thread, StackId stack, Record record) {
  const char *name = field_name(run, &record.payload);
  Note note = {.kind = NOTE_MARK,
               .thread = thread->utid,
               .stack = stack,
               .name = name,
               .depth = thread->scope_depth};
  if (record.type == RECORD_SCOPE_BEGIN) {
    note.kind = NOTE_SCOPE_BEGIN;
    thread->scope_depth++;
    run->state.figures.traits |= HAS_SCOPES;
  } else if (record.type == RECORD_COUNTER) {
    note.kind = NOTE_COUNTER;
    note.stack = NO_STACK;
    run->state.figures.traits |= HAS_COUNTERS;
    memcpy(&note.value, &(uint64_t){field_number(&record.payload)}, sizeof note.value);
    run->state.figures.stats[STAT_BAD_ARGUMENTS] += isnan(note.value) != 0;
  }
  run_note(run, note);
}

static void apply_pause(Run *run, const ThreadState *thread) {
  run->state.figures.traits |= HAS_BLIND_SPOT;
  run->state.figures.missing |= MISSING_PAUSED;
  run_note(run, (Note){.kind = NOTE_PAUSE, .thread = thread->utid});
}

static void apply_intent(ProcessState *state, ThreadState *thread, Cursor *fields) {
  uint64_t kind = field_number(fields);
  uint64_t address = field_number(fields);
  uint64_t bytes = field_number(fields);
  switch (kind) {
  case INTENT_IGNORE:
    number_map_set(state->ignored, address, (int64_t)state->figures.now.position + 1);
    break;
  case INTENT_DISABLE:
    thread->disables++;
    state->figures.traits |= DISABLES_CHECKS;
    break;
  case INTENT_ENABLE: thread->disables -= thread->disables > 0; break;
  case INTENT_ADD_ROOTS: number_map_set(state->root_regions, address, (int64_t)bytes); break;
  case INTENT_REMOVE_ROOTS: number_map_set(state->root_regions, address, 0); break;
  default: state->figures.stats[STAT_UNKNOWN_RECORDS]++;
  }
}

void run_apply_record(Run *run, LaneState *lane, const Event *event, const BatchRecord *general) {
  Record record = general->record;
  if (apply_thread_record(run, lane, record)) return;
  if (!lane->thread) lane->thread = run_start_thread(run, 0, "");
  if (run_apply_heap_record(run, lane, event, general)) return;

  ThreadState *thread = run_thread(run, lane->thread);
  Cursor *fields = &record.payload;
  switch (record.type) {
  case RECORD_THREAD_END:
    if (run->names_threads) facts_of(run, thread)->end_time = run->state.figures.now.time;
    break;
  case RECORD_RSS: apply_rss(run, thread, fields); break;
  case RECORD_CATEGORY_SCOPE: lane->category = run_category(run, field_number(fields)); break;
  case RECORD_ALIGNMENT: lane->alignment_log2 = field_number(fields) & MAX_ALIGNMENT_LOG2; break;
  case RECORD_SPAWN: apply_spawn(run, thread, fields); break;
  case RECORD_LABEL_PUSH:
  case RECORD_LABEL_POP: apply_label(run, thread, record); break;
  case RECORD_MARK:
  case RECORD_COUNTER:
  case RECORD_SCOPE_BEGIN: apply_named(run, thread, event->stack, record); break;
  case RECORD_SCOPE_END: apply_scope_end(run, thread); break;
  case RECORD_PAUSE: apply_pause(run, thread); break;
  case RECORD_RESUME: run_note(run, (Note){.kind = NOTE_RESUME, .thread = thread->utid}); break;
  case RECORD_TRIM: run_note(run, (Note){.kind = NOTE_TRIM, .thread = thread->utid}); break;
  case RECORD_USABLE_SIZE: run->state.figures.traits |= USES_SLACK; break;
  case RECORD_INTENT: apply_intent(&run->state, thread, fields); break;
  case RECORD_MISUSE: apply_misuse(run, field_number(fields)); break;
  default: run->state.figures.stats[STAT_UNKNOWN_RECORDS]++;
  }
}
