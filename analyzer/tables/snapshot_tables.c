#include "tables/snapshot_tables.h"

#include "accounting/snapshots.h"
#include "index/seek.h"
#include "tables/args.h"

static uint64_t add_args(Storage *storage, const MemoryNode *node) {
  if (!node->blocks) return 0;
  return args_add(storage,
                  ARG_SET({"blocks.value", INTEGER(node->blocks)}, {"blocks.unit", TEXT("objects")},
                          {"callsite_id", KEY(node->stack)}));
}

static void add_graph(Storage *storage, const MemoryGraph *graph, uint64_t process_snapshot) {
  Table *nodes = storage_table(storage, &memory_snapshot_node_table);
  uint64_t first_id = nodes->rows + 1;
  for (guint i = 0; i < graph->nodes->len; i++) {
    const MemoryNode *node = graph->nodes->pdata[i];
    uint64_t parent = node->parent == graph->root ? 0 : first_id + node->parent->id;
    table_append(nodes,
                 CELLS(KEY(process_snapshot), KEY(parent), TEXT(node->path), INTEGER(node->size),
                       INTEGER(node->effective_size), KEY(add_args(storage, node))));
    if (!node->target) continue;
    table_append(storage_table(storage, &memory_snapshot_edge_table),
                 CELLS(KEY(first_id + node->id), KEY(first_id + node->target->id),
                       INTEGER(node->importance)));
  }
}

static void add_snapshot(Storage *storage, const MemoryMoment *moment) {
  g_autoptr(MemorySnapshot) snapshot =
      memory_snapshot_take(storage->analysis, moment, SNAPSHOT_USUAL_SITES);
  uint64_t id =
      table_append(storage_table(storage, &memory_snapshot_table),
                   CELLS(INTEGER(moment->time), NO_VALUE, TEXT("detailed"), TEXT(moment->name)));
  add_graph(storage, snapshot->graph,
            table_append(storage_table(storage, &process_memory_snapshot_table),
                         CELLS(KEY(id), KEY(moment->process->upid))));
}

static bool build(Storage *storage, GError **error) {
  g_autoptr(GArray) arrivals =
      index_arrivals(storage->analysis, storage->at ?: &(Moment){.kind = MOMENT_END}, error);
  if (!arrivals) return false;
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    g_autoptr(GArray) moments = memory_moments(storage->analysis, arrival->process, storage->at);
    FOR_EACH_MEMORY_MOMENT(moment, moments) add_snapshot(storage, moment);
  }
  return true;
}

const TableSpec memory_snapshot_table = {
    .name = "memory_snapshot",
    .description = "The moments that have an accounting graph",
    .build = build,
    COLUMNS({"id", COLUMN_ROW_ID}, {"timestamp", COLUMN_INTEGER}, {"track_id", COLUMN_KEY},
            {"detail_level", COLUMN_TEXT}, {"moment", COLUMN_TEXT}),
};

const TableSpec process_memory_snapshot_table = {
    .name = "process_memory_snapshot",
    .description = "The process of each of those moments",
    .build = build,
    COLUMNS({"id", COLUMN_ROW_ID}, {"snapshot_id", COLUMN_KEY}, {"upid", COLUMN_KEY}),
};

const TableSpec memory_snapshot_node_table = {
    .name = "memory_snapshot_node",
    .description = "Mappings, heaps, categories and sites; effective_size counts each byte once",
    .build = build,
    COLUMNS({"id", COLUMN_ROW_ID}, {"process_snapshot_id", COLUMN_KEY},
            {"parent_node_id", COLUMN_KEY}, {"path", COLUMN_TEXT}, {"size", COLUMN_INTEGER},
            {"effective_size", COLUMN_INTEGER}, {"arg_set_id", COLUMN_KEY}),
    .flags = TABLE_HAS_ARGS,
};

const TableSpec memory_snapshot_edge_table = {
    .name = "memory_snapshot_edge",
    .description = "Both nodes describe the same bytes, and the source is charged for them",
    .build = build,
    COLUMNS({"id", COLUMN_ROW_ID}, {"source_node_id", COLUMN_KEY}, {"target_node_id", COLUMN_KEY},
            {"importance", COLUMN_INTEGER}),
};
