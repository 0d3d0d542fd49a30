/* A thread's track has its utid as its id. The counters' tracks follow. */
#include "tables/counters.h"
#include "tables/slices.h"
#include "tables/tables.h"

/* A program's counter keeps each of its first 65,536 values. */
enum { PROGRAM_COUNTER_POINTS = 3 << 16 };

static void add_thread_tracks(Storage *storage) {
  const Analysis *analysis = storage->analysis;
  for (Utid utid = 1; utid < analysis->threads->len; utid++) {
    const Thread *thread = analysis_thread(analysis, utid);
    if (!analysis_process(analysis, thread->upid)->selected) continue;
    table_append(storage_table(storage, &track_table),
                 CELLS(KEY(utid), TEXT(thread->name), TEXT("thread_execution")));
  }
}

static void add_counter_track(Storage *storage, uint64_t id, const CounterTrack *track) {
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
               CELLS(KEY(id), name, type, unit, KEY(track->upid), INTEGER(track->thinned)));
  Table *counters = storage_table(storage, &counter_table);
  for (guint i = 0; i < track->points->len; i++) {
    Point point = g_array_index(track->points, Point, i);
    table_append(counters, CELLS(INTEGER(point.time), KEY(id), REAL(point.value)));
  }
}

static bool build_counters(Storage *storage, GError **error) {
  g_autoptr(Counters) counters = counters_new(storage->analysis, COUNTERS_USUAL_POINTS);
  counters->max_program_points = PROGRAM_COUNTER_POINTS;
  Observer observers[COUNTERS_OBSERVERS];
  counters_observe(counters, observers);
  if (!replay(storage->analysis, observers, COUNTERS_OBSERVERS, error)) return false;
  add_thread_tracks(storage);
  for (guint i = 0; i < counters->tracks->len; i++)
    add_counter_track(storage, storage->analysis->threads->len + i,
                      &g_array_index(counters->tracks, CounterTrack, i));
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

static bool build_slices(Storage *storage, GError **error) {
  g_autoptr(Slices) slices =
      slices_new(storage->analysis, put_slice, storage_table(storage, &slice_table));
  Observer observer = slices_observer(slices);
  return replay(storage->analysis, &observer, 1, error);
}

const TableSpec track_table = {
    "track", "Every track: those of threads and those of counters", build_counters,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT},
            {"dimension_arg_set_id", COLUMN_KEY}, {"parent_id", COLUMN_KEY},
            {"source_arg_set_id", COLUMN_KEY}, {"machine_id", COLUMN_INTEGER},
            {"track_group_id", COLUMN_INTEGER})};

const TableSpec counter_track_table = {
    "counter_track", "The tracks live, rss, heap.NAME, category.PATH, and the program's own",
    build_counters,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT}, {"unit", COLUMN_TEXT},
            {"parent_id", COLUMN_KEY}, {"dimension_arg_set_id", COLUMN_KEY},
            {"source_arg_set_id", COLUMN_KEY}, {"machine_id", COLUMN_INTEGER},
            {"description", COLUMN_TEXT})};

const TableSpec process_counter_track_table = {
    "process_counter_track", "The same tracks, each with its process", build_counters,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT}, {"unit", COLUMN_TEXT},
            {"upid", COLUMN_KEY}, {"thinned", COLUMN_INTEGER}, {"parent_id", COLUMN_KEY},
            {"source_arg_set_id", COLUMN_KEY}, {"machine_id", COLUMN_INTEGER},
            {"description", COLUMN_TEXT})};

const TableSpec counter_table = {
    "counter", "Each track's values, in order. A thinned track keeps its peaks and its last value",
    build_counters,
    COLUMNS({"id", COLUMN_ROW_ID}, {"ts", COLUMN_INTEGER}, {"track_id", COLUMN_KEY},
            {"value", COLUMN_REAL}, {"arg_set_id", COLUMN_KEY})};

const TableSpec slice_table = {
    "slice", "The program's scopes and marks. dur is 0 for a mark and -1 for an unfinished scope",
    build_slices,
    COLUMNS({"id", COLUMN_ROW_ID}, {"ts", COLUMN_INTEGER}, {"dur", COLUMN_INTEGER},
            {"track_id", COLUMN_KEY}, {"category", COLUMN_TEXT}, {"name", COLUMN_TEXT},
            {"depth", COLUMN_INTEGER}, {"stack_id", COLUMN_INTEGER},
            {"parent_stack_id", COLUMN_INTEGER}, {"parent_id", COLUMN_KEY}, {"utid", COLUMN_KEY},
            {"callsite_id", COLUMN_KEY}, {"first_event", COLUMN_INTEGER},
            {"last_event", COLUMN_INTEGER}, {"cat", COLUMN_TEXT}, {"slice_id", COLUMN_ROW_ID},
            {"arg_set_id", COLUMN_KEY}, {"thread_ts", COLUMN_INTEGER},
            {"thread_dur", COLUMN_INTEGER}, {"thread_instruction_count", COLUMN_INTEGER},
            {"thread_instruction_delta", COLUMN_INTEGER})};
