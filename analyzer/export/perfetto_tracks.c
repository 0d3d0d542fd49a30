/* Perfetto knows a process by its pid. It starts a new one when, in order of time, a track is
 * declared for a pid that has one: so each declaration is stamped with its process's start. */
#include "export/perfetto_tracks.h"

#include "index/seek.h"
#include "timeline/counters.h"
#include "timeline/slices.h"

typedef enum { TRACK_PROCESS = 1, TRACK_THREAD, TRACK_COUNTER } TrackKind;

enum {
  PID_LIMIT = 1 << 22,   /* The kernel's. */
  MAX_SLICE_DEPTH = 511, /* Perfetto drops what is nested deeper. */
};

static uint64_t track_uuid(TrackKind kind, uint32_t id) { return (uint64_t)kind << 32 | id; }

static uint64_t start_of(const Process *process) { return process->image->header.start_time; }

static void declare(PerfettoTracks *tracks, uint64_t time, Perfetto__TrackDescriptor *track) {
  perfetto_write(tracks->writer, PERFETTO_PACKET_AT(time, .track_descriptor = track));
}

/* In different pid namespaces, one pid can be in use twice at a time. The later process then gets a
 * number that no kernel gives out. `holders` has the latest process with each number. */
static uint32_t choose_pid(GHashTable *holders, const Process *process) {
  uint32_t pid = process->pid;
  for (const Process *holder; (holder = g_hash_table_lookup(holders, GUINT_TO_POINTER(pid)));) {
    if (holder->figures.now.time < start_of(process)) break;
    pid = pid < INT32_MAX - PID_LIMIT ? pid + PID_LIMIT : PID_LIMIT + process->upid;
    if (pid == PID_LIMIT + process->upid) break;
  }
  g_hash_table_insert(holders, GUINT_TO_POINTER(pid), (void *)process);
  return pid;
}

static void declare_process(PerfettoTracks *tracks, const Process *process) {
  char *labels[2];
  size_t label_count = 0;
  if (!process_complete(process)) labels[label_count++] = "events may be missing";
  if (process_sampled(process)) labels[label_count++] = "estimated from samples";
  Perfetto__ProcessDescriptor *descriptor =
      PERFETTO(ProcessDescriptor, process_descriptor, .pid = tracks->pids[process->upid],
               .process_name = process->name, .has_start_timestamp_ns = 1,
               .start_timestamp_ns = start_of(process), .n_process_labels = label_count,
               .process_labels = labels);
  declare(tracks, start_of(process),
          PERFETTO(TrackDescriptor, track_descriptor, .process = descriptor,
                   .uuid = track_uuid(TRACK_PROCESS, process->upid)));
}

/* The parent and the command line. An image that came by exec has the parent of the one before. */
static void describe_process(PerfettoTracks *tracks, const Process *process) {
  const Process *first = process;
  while (first->origin == ORIGIN_EXEC && first->parent) first = first->parent;
  bool has_parent = first->parent && first->parent->selected;
  GStrv arguments = process->image->header.arguments;
  Perfetto__Process *entry = PERFETTO(Process, process, .pid = tracks->pids[process->upid],
                                      .ppid = has_parent ? tracks->pids[first->parent->upid] : 0,
                                      .n_cmdline = g_strv_length(arguments), .cmdline = arguments);
  Perfetto__ProcessTree *tree =
      PERFETTO(ProcessTree, process_tree, .n_processes = 1, .processes = &entry);
  perfetto_write(tracks->writer, PERFETTO_PACKET_AT(start_of(process), .process_tree = tree));
}

static void declare_thread(PerfettoTracks *tracks, const Process *process, const Thread *thread) {
  uint32_t pid = tracks->pids[process->upid];
  Perfetto__ThreadDescriptor *descriptor =
      PERFETTO(ThreadDescriptor, thread_descriptor, .pid = pid,
               .tid = thread->tid + (pid - process->pid), .thread_name = (char *)thread->name);
  declare(tracks, MAX(thread->start_time, start_of(process)),
          PERFETTO(TrackDescriptor, track_descriptor, .thread = descriptor,
                   .uuid = track_uuid(TRACK_THREAD, thread->utid)));
}

PerfettoTracks perfetto_tracks_declare(PerfettoWriter *writer, Analysis *analysis) {
  PerfettoTracks tracks = {writer, analysis, g_new0(uint32_t, analysis->processes->len)};
  g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    const Process *process = analysis_process(analysis, upid);
    if (!process->selected) continue;
    tracks.pids[upid] = choose_pid(holders, process);
    declare_process(&tracks, process);
    describe_process(&tracks, process);
    for (guint i = 0; i < process->threads->len; i++)
      declare_thread(&tracks, process,
                     analysis_thread(analysis, g_array_index(process->threads, Utid, i)));
  }
  return tracks;
}

void perfetto_tracks_clear(PerfettoTracks *tracks) { g_clear_pointer(&tracks->pids, g_free); }

/* ---- Slices --------------------------------------------------------------------------------- */

static bool find_location(Code *code, StackId stack, Perfetto__SourceLocation *location) {
  CallWalk calls = call_walk(code, stack);
  Call innermost;
  if (!call_next(&calls, &innermost)) return false;
  const SourceFrame *call = innermost.source;
  *location = *PERFETTO(SourceLocation, source_location, .file_name = (char *)call->file,
                        .function_name = (char *)call->function, .line_number = call->line);
  return call->function;
}

static void write_slice_event(PerfettoTracks *tracks, const Note *note,
                              Perfetto__TrackEvent__Type type) {
  if (note->depth >= MAX_SLICE_DEPTH && type != PERFETTO__TRACK_EVENT__TYPE__INSTANT) return;
  Perfetto__SourceLocation location;
  bool located = find_location(tracks->analysis->code, note->stack, &location);
  Perfetto__TrackEvent *event = PERFETTO(
      TrackEvent, track_event, .type = type, .track_uuid = track_uuid(TRACK_THREAD, note->thread),
      .name = (char *)note->name, .source_location = located ? &location : NULL);
  perfetto_write(tracks->writer, PERFETTO_PACKET_AT(note->time, .track_event = event));
}

/* Perfetto pairs the ends by their order, also at equal times, so they go out as they happened. */
static void on_note(void *self, const ProcessState *state G_GNUC_UNUSED, const Note *note) {
  if (note->kind == NOTE_SCOPE_BEGIN)
    write_slice_event(self, note, PERFETTO__TRACK_EVENT__TYPE__SLICE_BEGIN);
  else if (note->kind == NOTE_SCOPE_END)
    write_slice_event(self, note, PERFETTO__TRACK_EVENT__TYPE__SLICE_END);
  else if (note->kind == NOTE_MARK)
    write_slice_event(self, note, PERFETTO__TRACK_EVENT__TYPE__INSTANT);
}

static Observer begin_slices(void *tracks, const ProcessState *state G_GNUC_UNUSED) {
  return (Observer){.self = tracks, .note = on_note};
}

/* ---- Counters ------------------------------------------------------------------------------- */

static void write_counter(PerfettoTracks *tracks, const Process *process, const CounterTrack *track,
                          uint64_t uuid) {
  bool bytes = track->kind != COUNTER_PROGRAM;
  Perfetto__CounterDescriptor *counter =
      PERFETTO(CounterDescriptor, counter_descriptor,
               .unit = bytes ? PERFETTO__COUNTER_DESCRIPTOR__UNIT__SIZE_BYTES
                             : PERFETTO__COUNTER_DESCRIPTOR__UNIT__UNSPECIFIED);
  declare(tracks, start_of(process),
          PERFETTO(TrackDescriptor, track_descriptor, .uuid = uuid, .name = track->name,
                   .counter = counter, .has_parent_uuid = 1,
                   .parent_uuid = track_uuid(TRACK_PROCESS, process->upid)));
  for (guint i = 0; i < track->readings->len; i++) {
    Reading reading = g_array_index(track->readings, Reading, i);
    Perfetto__TrackEvent *event = PERFETTO(
        TrackEvent, track_event, .type = PERFETTO__TRACK_EVENT__TYPE__COUNTER, .track_uuid = uuid,
        .has_double_counter_value = 1, .double_counter_value = reading.value);
    perfetto_write(tracks->writer, PERFETTO_PACKET_AT(reading.time, .track_event = event));
  }
}

void perfetto_tracks_write(PerfettoTracks *tracks) {
  g_autoptr(Counters) counters = counters_new(tracks->analysis, USUAL_SPANS);
  Walker walkers[] = {{tracks, begin_slices, .wants = process_has_slices},
                      counters_walker(counters)};
  index_walk(tracks->analysis, walkers, G_N_ELEMENTS(walkers));
  g_autoptr(GPtrArray) processes = analysis_selected(tracks->analysis);
  uint32_t written = 0;
  for (guint i = 0; i < processes->len; i++) {
    g_autoptr(GArray) series = counters_tracks(counters, processes->pdata[i]);
    for (guint j = 0; j < series->len; j++)
      write_counter(tracks, processes->pdata[i], &g_array_index(series, CounterTrack, j),
                    track_uuid(TRACK_COUNTER, written++));
  }
}
