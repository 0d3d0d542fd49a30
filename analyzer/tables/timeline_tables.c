/* A thread's track has its utid as its id. The counters' tracks follow. */
#include "tables/tables.h"
#include "timeline/counters.h"
#include "timeline/slices.h"

enum { PROGRAM_COUNTER_VALUES = 1 << 16 };

static void add_thread_tracks(Storage *storage) {
  const Analysis *analysis = storage->analysis;
  for (Utid utid = 1; utid < analysis->threads->len; utid++) {
    const Thread *thread = analysis_thread(analysis, utid);
    if (thread->is_stray || !analysis_process(analysis, thread->upid)->selected) continue;
    table_append(storage_table(storage, &track_table),
                 CELLS(KEY(utid), TEXT(thread->name), TEXT("thread_execution")));
  }
}

static void add_counter_track(Storage *storage, uint64_t id, Upid upid, const CounterTrack *track) {
  static const char *const types[] = {[COUNTER_LIVE] = "live",
                                      [COUNTER_RSS] = "rss",
                                      [COUNTER_HEAP] = "heap",
                                      [COUNTER_CATEGORY] = "category",
                                      [COUNTER_PROGRAM] = "program"};
  Cell name = TEXT(track->name);
  Cell type = TEXT(types[track->kind]);
  Cell unit = TEXT(track->kind == COUNTER_PROGRAM ? NULL : "bytes");
  table_append(storage_table(storage, &track_table), CELLS(KEY(id), name, type));
  table_append(storage_table(storage, &counter_track_table), CELLS(KEY(id), name, type, unit));
  table_append(storage_table(storage, &process_counter_track_table),
               CELLS(KEY(id), name, type, unit, KEY(upid), INTEGER(track->thinned)));
  Table *counters = storage_table(storage, &counter_table);
  for (guint i = 0; i < track->readings->len; i++) {
    Reading reading = g_array_index(track->readings, Reading, i);
    table_append(counters, CELLS(INTEGER(reading.time), KEY(id), REAL(reading.value)));
  }
}

static Walker start_counters(Storage *storage) {
  return counters_walker(counters_new(storage->analysis, PROGRAM_COUNTER_VALUES));
}

static bool finish_counters(Storage *storage, void *self, G_GNUC_UNUSED GError **error) {
  g_autoptr(Counters) counters = self;
  g_autoptr(GPtrArray) processes = analysis_selected(storage->analysis);
  add_thread_tracks(storage);
  uint64_t id = storage->analysis->threads->len;
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    g_autoptr(GArray) tracks = counters_tracks(counters, process);
    for (guint j = 0; j < tracks->len; j++)
      add_counter_track(storage, id++, process->upid, &g_array_index(tracks, CounterTrack, j));
  }
  return true;
}

static void put_slice(void *table, G_GNUC_UNUSED const Process *process, const Slice *slice) {
  Cell kind = TEXT(slice->is_mark ? "mark" : "scope");
  table_put(table, slice->id,
            CELLS(INTEGER(slice->time), INTEGER(slice->duration), KEY(slice->thread), kind,
                  TEXT(slice->name), INTEGER(slice->depth), INTEGER(slice->stack_hash),
                  INTEGER(slice->parent_stack_hash), KEY(slice->parent_id), KEY(slice->thread),
                  KEY(slice->stack), INTEGER(slice->first_event), INTEGER(slice->last_event),
                  kind));
}

static Walker start_slices(Storage *storage) {
  return slices_walker(slices_new(put_slice, storage_table(storage, &slice_table)));
}

static bool finish_slices(G_GNUC_UNUSED Storage *storage, void *self,
                          G_GNUC_UNUSED GError **error) {
  slices_free(self);
  return true;
}

static const TableWalk COUNTERS_WALK = {ALL_COLUMNS, start_counters, finish_counters};
static const TableWalk SLICES_WALK = {ALL_COLUMNS, start_slices, finish_slices};

const TableSpec track_table = {
    "track", "Every track: those of threads and those of counters", .walk = &COUNTERS_WALK,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT},
            {"dimension_arg_set_id", COLUMN_KEY}, {"parent_id", COLUMN_KEY},
            {"source_arg_set_id", COLUMN_KEY}, {"machine_id", COLUMN_INTEGER},
            {"track_group_id", COLUMN_INTEGER})};

const TableSpec counter_track_table = {
    "counter_track", "The tracks live, rss, heap.NAME, category.PATH, and the program's own",
    .walk = &COUNTERS_WALK,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT}, {"unit", COLUMN_TEXT},
            {"parent_id", COLUMN_KEY}, {"dimension_arg_set_id", COLUMN_KEY},
            {"source_arg_set_id", COLUMN_KEY}, {"machine_id", COLUMN_INTEGER},
            {"description", COLUMN_TEXT})};

const TableSpec process_counter_track_table = {
    "process_counter_track", "The same tracks, each with its process", .walk = &COUNTERS_WALK,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT}, {"unit", COLUMN_TEXT},
            {"upid", COLUMN_KEY}, {"thinned", COLUMN_INTEGER}, {"parent_id", COLUMN_KEY},
            {"source_arg_set_id", COLUMN_KEY}, {"machine_id", COLUMN_INTEGER},
            {"description", COLUMN_TEXT})};

const TableSpec counter_table = {
    "counter", "Each track's values, in order. A thinned track keeps its peaks and its last value",
    .walk = &COUNTERS_WALK,
    COLUMNS({"id", COLUMN_ROW_ID}, {"ts", COLUMN_INTEGER}, {"track_id", COLUMN_KEY},
            {"value", COLUMN_REAL}, {"arg_set_id", COLUMN_KEY})};

const TableSpec slice_table = {
    "slice", "The program's scopes and marks. dur is 0 for a mark and -1 for an unfinished scope",
    .walk = &SLICES_WALK,
    COLUMNS({"id", COLUMN_ROW_ID}, {"ts", COLUMN_INTEGER}, {"dur", COLUMN_INTEGER},
            {"track_id", COLUMN_KEY}, {"category", COLUMN_TEXT}, {"name", COLUMN_TEXT},
            {"depth", COLUMN_INTEGER}, {"stack_id", COLUMN_INTEGER},
            {"parent_stack_id", COLUMN_INTEGER}, {"parent_id", COLUMN_KEY}, {"utid", COLUMN_KEY},
            {"callsite_id", COLUMN_KEY}, {"first_event", COLUMN_INTEGER},
            {"last_event", COLUMN_INTEGER}, {"cat", COLUMN_TEXT}, {"slice_id", COLUMN_ROW_ID},
            {"arg_set_id", COLUMN_KEY}, {"thread_ts", COLUMN_INTEGER},
            {"thread_dur", COLUMN_INTEGER}, {"thread_instruction_count", COLUMN_INTEGER},
            {"thread_instruction_delta", COLUMN_INTEGER})};
