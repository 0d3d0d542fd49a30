/* The records of an event stream that allocate nothing: threads, time, marks, scopes and so on. */
#include "analysis/completeness.h"
#include "replay/run.h"

#include <math.h>
#include <string.h>

enum { MAX_ALIGNMENT_LOG2 = 63 };

void run_note(Run *run, Note note) {
  if (!note.time) note.time = run->process->time;
  for (const Watcher *watcher = run->watchers; watcher < run->watchers + run->watcher_count;
       watcher++)
    if (watcher->observer->note) watcher->observer->note(watcher->state, run->process, &note);
}

void run_advance_time(Run *run, uint64_t time) {
  if (time <= run->process->time) return;
  if (time > run->next_time) run_reach(run, MOMENT_TIME, time - 1, NULL);
  run_note(run, (Note){.kind = NOTE_TIME, .time = time});
  run->process->time = time;
}

static const char *field_name(Run *run, Cursor *fields) {
  g_autofree char *name = field_string(fields);
  return analysis_intern_name(run->analysis, name);
}

static void reset_thread(Thread *thread, const Thread *forker) {
  thread->last_event = thread->last_allocation = thread->scope_depth = 0;
  thread->label = forker ? forker->label : 0;
  thread->inherited_scopes = forker ? forker->inherited_scopes + forker->scope_depth : 0;
}

/* Only the first replay names threads, so that later ones see each by its last name throughout. */
Thread *run_start_thread(Run *run, uint32_t tid, const char *name) {
  Analysis *analysis = run->analysis;
  GArray *known = run->process->threads;
  if (run->thread_count == known->len) {
    Thread added = {.utid = analysis->threads->len,
                    .upid = run->process->upid,
                    .tid = tid,
                    .name = name,
                    .start_time = run->process->time};
    g_array_append_val(known, added.utid);
    g_ptr_array_add(analysis->threads, g_memdup2(&added, sizeof added));
  }
  Thread *thread = analysis_thread(analysis, g_array_index(known, Utid, run->thread_count++));
  reset_thread(thread, tid == run->process->pid ? run->forker : NULL);
  g_hash_table_insert(run->threads, GUINT_TO_POINTER(tid), thread);
  return thread;
}

static bool apply_thread_record(Run *run, LaneState *lane, Record record) {
  if (record.type != RECORD_THREAD && record.type != RECORD_THREAD_NESTED &&
      record.type != RECORD_THREAD_NAME)
    return false;
  uint32_t tid = (uint32_t)field_number(&record.payload);
  const char *name = field_name(run, &record.payload);
  Thread *known = record.type == RECORD_THREAD
                      ? NULL
                      : g_hash_table_lookup(run->threads, GUINT_TO_POINTER(tid));
  if (record.type != RECORD_THREAD_NAME)
    lane->thread = known ?: run_start_thread(run, tid, name);
  else if (known && !run->analysis->threads_named)
    known->name = name;
  return true;
}

static void apply_rss(Run *run, const Thread *thread, Cursor *fields) {
  Process *process = run->process;
  RssSample *rss = &process->rss;
  *rss = (RssSample){.time = process->time,
                     .position = process->position,
                     .malloc_bytes =
                         process->malloc_totals.live.bytes + process->inherited_malloc_bytes,
                     .mmap_bytes = process->mmap_totals.live.bytes + process->inherited_mmap_bytes};
  rss->resident_bytes = field_number(fields);
  rss->file_bytes = field_number(fields);
  rss->virtual_bytes = field_number(fields);
  uint64_t peak = field_number(fields);
  process->peak_resident_bytes = MAX(process->peak_resident_bytes, MAX(peak, rss->resident_bytes));
  process_keep_rss(process);
  run_note(run, (Note){.kind = NOTE_RSS, .thread = thread->utid});
}

static void apply_spawn(Run *run, Cursor *fields) {
  uint32_t pid = (uint32_t)field_number(fields);
  g_autofree char *program = field_string(fields);
  completeness_note_spawn(run->analysis, run->process, pid, program,
                          (Obstacle)field_number(fields));
}

static void apply_misuse(Run *run, uint64_t kind) {
  Stat stat = kind == MISUSE_UNBALANCED_POP ? STAT_UNBALANCED_POPS
              : kind == MISUSE_TOO_DEEP     ? STAT_NESTED_TOO_DEEPLY
                                            : STAT_BAD_ARGUMENTS;
  run->process->stats[stat]++;
}

static void apply_label(Run *run, Thread *thread, Record record) {
  Analysis *analysis = run->analysis;
  if (record.type == RECORD_LABEL_PUSH)
    thread->label =
        analysis_intern_label(analysis, thread->label, field_name(run, &record.payload));
  else if (thread->label)
    thread->label = ((const Label *)analysis->labels->pdata[thread->label])->parent;
  else
    run->process->stats[STAT_UNBALANCED_POPS]++;
}

static void apply_scope_end(Run *run, Thread *thread) {
  if (thread->scope_depth)
    run_note(
        run,
        (Note){.kind = NOTE_SCOPE_END, .thread = thread->utid, .depth = --thread->scope_depth});
  else if (thread->inherited_scopes)
    thread->inherited_scopes--;
  else
    run->process->stats[STAT_UNBALANCED_POPS]++;
}

static void apply_named(Run *run, Thread *thread, StackId stack, Record record) {
  const char *name = field_name(run, &record.payload);
  Note note = {.kind = NOTE_MARK,
               .thread = thread->utid,
               .stack = stack,
               .name = name,
               .depth = thread->scope_depth};
  if (record.type == RECORD_SCOPE_BEGIN) {
    note.kind = NOTE_SCOPE_BEGIN;
    thread->scope_depth++;
  } else if (record.type == RECORD_COUNTER) {
    note.kind = NOTE_COUNTER;
    note.stack = NO_STACK;
    memcpy(&note.value, &(uint64_t){field_number(&record.payload)}, sizeof note.value);
    run->process->stats[STAT_BAD_ARGUMENTS] += isnan(note.value) != 0;
  }
  run_note(run, note);
  if (note.kind == NOTE_MARK) run_reach(run, MOMENT_MARK, 0, name);
}

static void apply_pause(Run *run, const Thread *thread) {
  run->has_blind_spot = true;
  run->process->missing |= MISSING_PAUSED;
  run_note(run, (Note){.kind = NOTE_PAUSE, .thread = thread->utid});
}

void run_apply_record(Run *run, LaneState *lane, const Event *event, const BatchRecord *general) {
  Record record = general->record;
  if (apply_thread_record(run, lane, record)) return;
  if (!lane->thread) lane->thread = run_start_thread(run, 0, "");
  if (run_apply_heap_record(run, lane, event, general)) return;

  Thread *thread = lane->thread;
  Cursor *fields = &record.payload;
  switch (record.type) {
  case RECORD_THREAD_END: thread->end_time = run->process->time; break;
  case RECORD_RSS: apply_rss(run, thread, fields); break;
  case RECORD_CATEGORY_SCOPE: lane->category = run_category(run, field_number(fields)); break;
  case RECORD_ALIGNMENT: lane->alignment_log2 = field_number(fields) & MAX_ALIGNMENT_LOG2; break;
  case RECORD_SPAWN: apply_spawn(run, fields); break;
  case RECORD_LABEL_PUSH:
  case RECORD_LABEL_POP: apply_label(run, thread, record); break;
  case RECORD_MARK:
  case RECORD_COUNTER:
  case RECORD_SCOPE_BEGIN: apply_named(run, thread, event->stack, record); break;
  case RECORD_SCOPE_END: apply_scope_end(run, thread); break;
  case RECORD_PAUSE: apply_pause(run, thread); break;
  case RECORD_RESUME: run_note(run, (Note){.kind = NOTE_RESUME, .thread = thread->utid}); break;
  case RECORD_TRIM: run_note(run, (Note){.kind = NOTE_TRIM, .thread = thread->utid}); break;
  case RECORD_USABLE_SIZE: run->process->uses_slack = true; break;
  case RECORD_MISUSE: apply_misuse(run, field_number(fields)); break;
  default: run->process->stats[STAT_UNKNOWN_RECORDS]++;
  }
}
