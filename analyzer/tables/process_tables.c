/* Columns that only Perfetto can fill come last, and are NULL. */
#include "index/selection.h"
#include "tables/args.h"
#include "tables/tables.h"

static uint64_t add_process_args(Storage *storage, const Process *process) {
  const ImageHeader *header = &process->image->header;
  ShortText ending = process_ending(process);
  return args_add(storage,
                  ARG_SET({"executable", TEXT(header->executable)},
                          {"allocator", TEXT(header->allocator)},
                          {"trace", TEXT(process->image->path)}, {"ending", TEXT(ending.text)},
                          {"start_unix_ns", INTEGER(header->start_wall_time)},
                          {"sample_bytes", KEY(header->sample_interval)}));
}

static void add_process(Storage *storage, const Process *process) {
  Totals totals = index_totals(storage->analysis, process);
  bool running = process_is_running(process);
  table_append(storage_table(storage, &process_table),
               CELLS(KEY(process->upid), KEY(process->upid), INTEGER(process->pid),
                     TEXT(process->name), INTEGER(process->image->header.start_time),
                     running ? NO_VALUE : INTEGER(process->figures.now.time),
                     KEY(process->parent ? process->parent->upid : 0), TEXT(process->command),
                     KEY(add_process_args(storage, process)), INTEGER(process_complete(process)),
                     INTEGER(totals.allocated.blocks), INTEGER(totals.frees),
                     INTEGER(totals.allocated.bytes), INTEGER(totals.peak.amount.bytes),
                     INTEGER(totals.live.bytes), INTEGER(totals.live.blocks),
                     INTEGER(process->figures.peak_resident_bytes)));
}

static void add_threads(Storage *storage, const Process *process) {
  for (guint i = 0; i < process->threads->len; i++) {
    const Thread *thread =
        analysis_thread(storage->analysis, g_array_index(process->threads, Utid, i));
    table_append(storage_table(storage, &thread_table),
                 CELLS(KEY(thread->utid), KEY(thread->utid), INTEGER(thread->tid),
                       TEXT(thread->name), INTEGER(thread->start_time), KEY(thread->end_time),
                       KEY(thread->upid), INTEGER(thread->tid == process->pid), INTEGER(0)));
    table_append(
        storage_table(storage, &thread_track_table),
        CELLS(KEY(thread->utid), TEXT(thread->name), TEXT("thread_execution"), KEY(thread->utid)));
  }
}

static void add_stats(Storage *storage, const Process *process) {
  for (Stat stat = 0; stat < STAT_COUNT; stat++) {
    const StatInfo *info = stat_info(stat);
    table_append(storage_table(storage, &stats_table),
                 CELLS(TEXT(info->name), INTEGER(stat), KEY(process->upid), TEXT(info->severity),
                       TEXT("trace"), INTEGER(process->figures.stats[stat]),
                       TEXT(info->description)));
  }
}

static bool build_processes(Storage *storage, G_GNUC_UNUSED GError **error) {
  for (Upid upid = 1; upid < storage->analysis->processes->len; upid++) {
    const Process *process = analysis_process(storage->analysis, upid);
    if (!process->selected) continue;
    add_process(storage, process);
    add_threads(storage, process);
    add_stats(storage, process);
  }
  return true;
}

const TableSpec process_table = {
    "process", "Each process image, from a fork or exec to the next, with the totals of `summary`",
    build_processes,
    COLUMNS({"id", COLUMN_ID}, {"upid", COLUMN_ID}, {"pid", COLUMN_INTEGER}, {"name", COLUMN_TEXT},
            {"start_ts", COLUMN_INTEGER}, {"end_ts", COLUMN_INTEGER}, {"parent_upid", COLUMN_KEY},
            {"cmdline", COLUMN_TEXT}, {"arg_set_id", COLUMN_KEY}, {"complete", COLUMN_INTEGER},
            {"allocations", COLUMN_INTEGER}, {"frees", COLUMN_INTEGER},
            {"allocated_bytes", COLUMN_INTEGER}, {"peak_bytes", COLUMN_INTEGER},
            {"live_bytes", COLUMN_INTEGER}, {"live_blocks", COLUMN_INTEGER},
            {"peak_resident_bytes", COLUMN_INTEGER}, {"uid", COLUMN_INTEGER},
            {"android_appid", COLUMN_INTEGER}, {"android_user_id", COLUMN_INTEGER},
            {"machine_id", COLUMN_INTEGER}),
    TABLE_HAS_ARGS};

const TableSpec thread_table = {
    "thread", "Each thread that had an event", build_processes,
    COLUMNS({"id", COLUMN_ID}, {"utid", COLUMN_ID}, {"tid", COLUMN_INTEGER}, {"name", COLUMN_TEXT},
            {"start_ts", COLUMN_INTEGER}, {"end_ts", COLUMN_INTEGER}, {"upid", COLUMN_KEY},
            {"is_main_thread", COLUMN_INTEGER}, {"is_idle", COLUMN_INTEGER},
            {"machine_id", COLUMN_INTEGER}, {"arg_set_id", COLUMN_KEY})};

const TableSpec thread_track_table = {
    "thread_track", "The tracks that slices lie on. A thread's has its utid as its id",
    build_processes,
    COLUMNS({"id", COLUMN_ID}, {"name", COLUMN_TEXT}, {"type", COLUMN_TEXT}, {"utid", COLUMN_ID},
            {"parent_id", COLUMN_KEY}, {"source_arg_set_id", COLUMN_KEY},
            {"machine_id", COLUMN_INTEGER})};

const TableSpec stats_table = {
    "stats", "How often each oddity was met, in the process whose upid is idx", build_processes,
    COLUMNS({"id", COLUMN_ROW_ID}, {"name", COLUMN_TEXT}, {"key", COLUMN_INTEGER},
            {"idx", COLUMN_KEY}, {"severity", COLUMN_TEXT}, {"source", COLUMN_TEXT},
            {"value", COLUMN_INTEGER}, {"description", COLUMN_TEXT}, {"machine_id", COLUMN_INTEGER},
            {"trace_id", COLUMN_INTEGER})};
