#include "accounting/snapshots.h"

#include "accounting/accounting.h"
#include "index/seek.h"
#include "index/selection.h"

/* A snapshot visits every live block, and a program may set millions of marks. */
enum { MOST_MARKS = UNTHINNED_MARKS, FREE_BLOCK_VISITS = 1000 * 1000 };

static unsigned scan_at_exit(const Process *process) {
  unsigned number = process->image->scans->len;
  while (number && process_scan(process, number).info->trigger != SCAN_AT_EXIT) number--;
  return number;
}

/* `called` gives it its name. */
static void add_moment(GArray *moments, Analysis *analysis, const Process *process, Moment moment,
                       Moment called, Point point) {
  g_autofree char *name = moment_describe(&called);
  MemoryMoment added = {process, moment, analysis_intern_name(analysis, name), point,
                        .time = point.time};
  if (moment.kind == MOMENT_END) added.scan = scan_at_exit(process);
  if (moment.kind == MOMENT_SNAPSHOT) {
    added.scan = (unsigned)moment.value;
    added.time = process_scan(process, added.scan).info->time;
  }
  guint place = moments->len;
  while (place && point_precedes(point, g_array_index(moments, MemoryMoment, place - 1).point))
    place--;
  g_array_insert_val(moments, place, added);
}

static void add_if_reached(GArray *moments, Analysis *analysis, const Process *process,
                           Moment moment) {
  Point point;
  if (index_locate(analysis, process, &moment, &point))
    add_moment(moments, analysis, process, moment, moment, point);
}

/* About how many blocks are live at most, up to a position. */
static uint64_t most_blocks(const Process *process, uint64_t position) {
  uint64_t blocks = 0;
  for (HeapKind kind = 0; kind < HEAP_KINDS; kind++)
    blocks += process->figures.totals[kind].peak.amount.blocks;
  const Process *forker = process_forker(process);
  return MIN(blocks, position) + (forker ? most_blocks(forker, UINT64_MAX) : 0);
}

static void add_first_marks(GArray *moments, Analysis *analysis, const Process *process) {
  g_autoptr(Marks) marks = index_marks(analysis, process);
  uint64_t added = 0, visits = 0;
  for (guint i = 0; i < marks->listed->len && added < MOST_MARKS; i++) {
    const MarkPoint *mark = &g_array_index(marks->listed, MarkPoint, i);
    uint64_t blocks = most_blocks(process, mark->point.position);
    if (!process_can_reach(process, mark->point)) continue;
    if (visits + blocks > FREE_BLOCK_VISITS + mark->point.position) continue;
    visits += blocks;
    added++;
    add_moment(moments, analysis, process, (Moment){MOMENT_MARK, mark->number, mark->name},
               (Moment){MOMENT_MARK, 1, mark->name}, mark->point);
  }
}

/* The scan at exit and the end are one moment. */
static void add_usual_moments(GArray *moments, Analysis *analysis, const Process *process) {
  if (process_can_reach(process, index_peak(analysis, process, process->figures.now).point))
    add_if_reached(moments, analysis, process, (Moment){.kind = MOMENT_PEAK});
  else
    analysis_warn_of_fold(analysis, process, "there is no graph of its peak");
  add_first_marks(moments, analysis, process);
  for (unsigned number = 1; number <= process->image->scans->len; number++)
    if (process_scan(process, number).info->trigger != SCAN_AT_EXIT &&
        process_keeps_scan(process, number))
      add_if_reached(moments, analysis, process, (Moment){MOMENT_SNAPSHOT, .value = number});
  add_if_reached(moments, analysis, process, (Moment){.kind = MOMENT_END});
}

GArray *memory_moments(Analysis *analysis, const Process *process, const Moment *at) {
  GArray *moments = g_array_new(false, false, sizeof(MemoryMoment));
  if (at)
    add_if_reached(moments, analysis, process, *at);
  else
    add_usual_moments(moments, analysis, process);
  for (guint i = 1; i < moments->len; i++) {
    MemoryMoment *moment = &g_array_index(moments, MemoryMoment, i);
    moment->time = MAX(moment->time, moment[-1].time + 1);
  }
  return moments;
}

MemorySnapshot *memory_snapshot_take(Analysis *analysis, const MemoryMoment *at,
                                     size_t site_limit) {
  Residence residence;
  MemorySnapshot *snapshot = g_new(MemorySnapshot, 1);
  snapshot->at = *at;
  analysis_warn_if_cut_off(analysis, at->process);
  snapshot->scanned = at->scan && residence_measure(analysis, at->process, at->scan, &residence);
  snapshot->graph = accounting_graph(index_visit(analysis, at->process, at->point),
                                     snapshot->scanned ? &residence : NULL, site_limit);
  return snapshot;
}

void memory_snapshot_free(MemorySnapshot *snapshot) {
  if (!snapshot) return;
  memory_graph_free(snapshot->graph);
  g_free(snapshot);
}
