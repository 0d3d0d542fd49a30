/* A trace for Perfetto. Each memory snapshot comes with a heap profile of the same moment. */
#include "accounting/snapshots.h"
#include "export/export.h"
#include "export/perfetto_heap.h"
#include "export/perfetto_tracks.h"
#include "index/seek.h"

typedef struct {
  PerfettoTracks *tracks;
  PerfettoHeap *heap;
  uint64_t next_node_id; /* Snapshots with equal times merge, so no id may come twice. */
} Dumper;

static Perfetto__MemoryNode *make_node(const MemoryNode *node, uint64_t id, GPtrArray *garbage) {
  Perfetto__MemoryNodeEntry **entries = g_new(Perfetto__MemoryNodeEntry *, 1);
  g_ptr_array_add(garbage, entries);
  *entries = perfetto_keep(garbage, PERFETTO(MemoryNodeEntry, memory_node_entry, .name = "blocks",
                                             .units = PERFETTO__MEMORY_NODE_ENTRY__UNITS__COUNT,
                                             .value_uint64 = node->blocks));
  return perfetto_keep(garbage, PERFETTO(MemoryNode, memory_node, .id = id,
                                         .absolute_name = node->path, .size_bytes = node->size,
                                         .n_entries = node->blocks > 0, .entries = entries));
}

static void write_graph(Dumper *dumper, const MemoryGraph *graph, uint32_t pid, uint64_t time) {
  g_autoptr(GPtrArray) garbage = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) nodes = g_ptr_array_new();
  g_autoptr(GPtrArray) edges = g_ptr_array_new_with_free_func(g_free);
  uint64_t first_id = dumper->next_node_id;
  dumper->next_node_id += graph->nodes->len;
  for (guint i = 0; i < graph->nodes->len; i++) {
    const MemoryNode *node = graph->nodes->pdata[i];
    g_ptr_array_add(nodes, make_node(node, first_id + node->id, garbage));
    if (!node->target) continue;
    perfetto_keep(edges, PERFETTO(MemoryEdge, memory_edge, .source_id = first_id + node->id,
                                  .target_id = first_id + node->target->id,
                                  .importance = node->importance));
  }
  Perfetto__ProcessSnapshot *process =
      PERFETTO(ProcessSnapshot, process_snapshot, .pid = pid, .n_allocator_dumps = nodes->len,
               .allocator_dumps = (Perfetto__MemoryNode **)nodes->pdata,
               .n_memory_edges = edges->len, .memory_edges = (Perfetto__MemoryEdge **)edges->pdata);
  Perfetto__MemoryTrackerSnapshot *snapshot =
      PERFETTO(MemoryTrackerSnapshot, memory_tracker_snapshot, .n_process_memory_dumps = 1,
               .process_memory_dumps = &process);
  perfetto_write(dumper->tracks->writer,
                 PERFETTO_PACKET_AT(time, .memory_tracker_snapshot = snapshot));
}

/* Perfetto looks up a snapshot's pid only when a later snapshot arrives, and by then an exec may
 * have passed the pid on. An empty snapshot makes it do so at once, and leaves no row. */
static void settle_snapshot(PerfettoWriter *writer, uint64_t time) {
  Perfetto__MemoryTrackerSnapshot empty = PERFETTO__MEMORY_TRACKER_SNAPSHOT__INIT;
  perfetto_write(writer, PERFETTO_PACKET_AT(time + 1, .memory_tracker_snapshot = &empty));
}

static void write_moment(Dumper *dumper, const MemoryMoment *moment) {
  g_autoptr(MemorySnapshot) snapshot =
      memory_snapshot_take(dumper->tracks->analysis, moment, SNAPSHOT_USUAL_SITES);
  uint32_t pid = dumper->tracks->pids[moment->process->upid];
  write_graph(dumper, snapshot->graph, pid, moment->time);
  settle_snapshot(dumper->tracks->writer, moment->time);
  perfetto_heap_dump(dumper->heap, moment->process, moment->point, pid, moment->time);
}

static bool write_perfetto(const Export *export, GError **error) {
  Analysis *analysis = export->analysis;
  g_autoptr(GArray) arrivals = index_arrivals(analysis, &export->at, error);
  if (!arrivals) return false;
  g_auto(PerfettoWriter) writer = perfetto_writer_begin(export->output->file);
  g_auto(PerfettoTracks) tracks = perfetto_tracks_declare(&writer, analysis);
  g_autoptr(PerfettoStacks) stacks = perfetto_stacks_new(&writer, analysis->code);
  g_autoptr(PerfettoHeap) heap = perfetto_heap_new(&writer, stacks, analysis);
  Dumper dumper = {&tracks, heap, .next_node_id = 1};
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    g_autoptr(GArray) moments =
        memory_moments(analysis, arrival->process, export->at_given ? &export->at : NULL);
    FOR_EACH_MEMORY_MOMENT(moment, moments) write_moment(&dumper, moment);
  }
  perfetto_tracks_write(&tracks);
  perfetto_stacks_write_symbols(stacks);
  return true;
}

const ExportFormat perfetto_format = {
    .name = "perfetto",
    .viewer = "https://ui.perfetto.dev",
    .flags = EXPORT_BINARY | EXPORT_TAKES_AT,
    .write = write_perfetto,
};
