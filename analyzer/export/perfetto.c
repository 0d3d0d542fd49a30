/* A trace for Perfetto. Each memory snapshot comes with a heap profile of the same moment. */
#include "accounting/snapshots.h"
#include "export/export.h"
#include "export/perfetto_heap.h"
#include "export/perfetto_tracks.h"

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

static void write_moment(void *self, const MemorySnapshot *snapshot) {
  Dumper *dumper = self;
  uint32_t pid = dumper->tracks->pids[snapshot->process->upid];
  write_graph(dumper, snapshot->graph, pid, snapshot->time);
  settle_snapshot(dumper->tracks->writer, snapshot->time);
  perfetto_heap_dump(dumper->heap, pid, snapshot->time);
}

static bool write_perfetto(const Export *export, GError **error) {
  Analysis *analysis = export->analysis;
  replay_once(analysis);
  g_auto(PerfettoWriter) writer = perfetto_writer_begin(export->output->file);
  g_auto(PerfettoTracks) tracks = perfetto_tracks_declare(&writer, analysis);
  g_autoptr(PerfettoStacks) stacks = perfetto_stacks_new(&writer, analysis->code);
  g_autoptr(PerfettoHeap) heap = perfetto_heap_new(&writer, stacks, analysis);
  g_autoptr(Counters) counters = counters_new(analysis, COUNTERS_USUAL_POINTS);
  g_autoptr(MemorySnapshots) snapshots =
      memory_snapshots_new(analysis, export->at_given ? &export->at : NULL, SNAPSHOT_USUAL_SITES);
  snapshots->visit = write_moment;
  snapshots->self = &(Dumper){&tracks, heap, .next_node_id = 1};

  /* The snapshot at a process's end must come while the heap observer still has its tallies. */
  enum { OWN_OBSERVERS = 3 };
  Observer observers[OWN_OBSERVERS + COUNTERS_OBSERVERS] = {memory_snapshots_observer(snapshots),
                                                            perfetto_heap_observer(heap),
                                                            perfetto_slices_observer(&tracks)};
  counters_observe(counters, observers + OWN_OBSERVERS);
  if (!replay(analysis, observers, G_N_ELEMENTS(observers), error)) return false;
  perfetto_write_counters(&tracks, counters);
  perfetto_stacks_write_symbols(stacks);
  return true;
}

const ExportFormat perfetto_format = {
    .name = "perfetto",
    .viewer = "https://ui.perfetto.dev",
    .flags = EXPORT_BINARY | EXPORT_TAKES_AT,
    .write = write_perfetto,
};
