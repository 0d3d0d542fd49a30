#include "tables/retention_tables.h"

#include "index/seek.h"
#include "leaks/dominators.h"
#include "leaks/retention.h"
#include "tables/numbering.h"
#include "tables/storage.h"

/* Where these columns are. */
enum { SCAN_UPID = 1, SCAN_NUMBER };
enum { NODE_SCAN = 1, NODE_ALLOCATION = 3, NODE_ADDRESS };

/* Of the scan being stored. */
typedef struct {
  Storage *storage;
  const Retention *retention;
  uint64_t scan_id, first_node_id;
} Builder;

static Cell node_id(const Builder *builder, Node node) {
  return node == NO_NODE ? NO_VALUE : KEY(builder->first_node_id + node);
}

static uint64_t *retained_sizes(const Retention *retention, const Dominators *dominators) {
  uint64_t *sizes = HUGE_ARRAY(uint64_t, retention->graph.node_count);
  for (Node node = 0; node < retention->graph.block_count; node++)
    sizes[node] = retention_block(retention, node)->size;
  dominators_accumulate(dominators, sizes);
  return sizes;
}

static char *path_of(const Builder *builder, PathStart start, Node block) {
  Root root = retention_holder(builder->retention, start, block);
  return root_path(builder->storage->analysis, &root);
}

static void add_blocks(Builder *builder, const Dominators *dominators, const uint64_t *retained) {
  const Retention *retention = builder->retention;
  Table *nodes = storage_table(builder->storage, &retention_node_table);
  AUTO_HUGE Node *entries = marking_entries(&retention->marking);
  for (Node node = 0; node < retention->graph.block_count; node++) {
    const Block *block = retention_block(retention, node);
    Node entry = entries[node] - 1, root = retention->marking.holders[entry];
    g_autofree char *path =
        root == NO_NODE ? NULL : path_of(builder, (PathStart){root, entry}, node);
    table_append(nodes, CELLS(KEY(builder->scan_id), INTEGER(retained[node]), NO_VALUE,
                              INTEGER(block->address), INTEGER(block->size),
                              KEY(state_bin(retention->state, block)->stack),
                              TEXT(verdict_name(retention_verdict(retention, node))),
                              node_id(builder, dominators->parents[node]),
                              node_id(builder, retention->marking.holders[node]),
                              INTEGER(live_is_inherited(retention->state->live, block)),
                              TEXT(retention_type(retention, node)), TEXT(path)));
  }
}

static void add_roots(Builder *builder, const uint64_t *retained) {
  const PointerGraph *graph = &builder->retention->graph;
  Table *nodes = storage_table(builder->storage, &retention_node_table);
  for (Node node = graph->block_count; node < graph->node_count; node++) {
    const Root *root = retention_root(builder->retention, node);
    g_autofree char *description = root_describe(builder->storage->analysis, root);
    uint64_t id = table_append(nodes, CELLS(KEY(builder->scan_id), INTEGER(retained[node])));
    table_append(storage_table(builder->storage, &retention_root_table),
                 CELLS(KEY(builder->scan_id), KEY(id), TEXT(root_kind_name(root->kind)),
                       TEXT(root->name), TEXT(description), KEY(root->tid), KEY(root->address),
                       KEY(root->module ? root->module->id + 1 : 0), KEY(root->stack)));
  }
}

static void add_edges(Builder *builder) {
  const PointerGraph *graph = &builder->retention->graph;
  Table *edges = storage_table(builder->storage, &retention_edge_table);
  for (Node node = 0; node < graph->node_count; node++)
    FOR_EACH_EDGE(edge, graph, node)
      table_append(edges,
                   CELLS(KEY(builder->scan_id), node_id(builder, node),
                         node_id(builder, edge_target(*edge)), INTEGER(edge_is_weak(*edge))));
}

static void add_graph(Builder *builder) {
  Dominators dominators = dominators_find(&builder->retention->marking);
  AUTO_HUGE uint64_t *retained = retained_sizes(builder->retention, &dominators);
  builder->first_node_id = storage_table(builder->storage, &retention_node_table)->rows + 1;
  add_blocks(builder, &dominators, retained);
  add_roots(builder, retained);
  add_edges(builder);
  dominators_clear(&dominators);
}

static const char *trigger_name(ScanTrigger trigger) {
  if (trigger == SCAN_AT_EXIT) return "exit";
  if (trigger == SCAN_AT_PYTHON_END) return "python";
  return trigger == SCAN_BY_COMMAND || trigger == SCAN_AT_DETACH ? "command" : "program";
}

static void add_scan(Storage *storage, const Process *process, Scan scan, Point point) {
  g_autoptr(Retention) retention =
      retention_new(index_seek(storage->analysis, process, point), &scan,
                    (RetentionOptions){.name_globals = true, .types = TYPES_OF_ALL});
  uint64_t id = table_append(storage_table(storage, &scan_table),
                             CELLS(KEY(process->upid), INTEGER(scan.number),
                                   INTEGER(scan.info->time), INTEGER(point.position),
                                   TEXT(trigger_name(scan.info->trigger)), INTEGER(scan.last),
                                   TEXT(retention ? retention->doubt : "the scan is not whole")));
  if (retention) add_graph(&(Builder){storage, retention, .scan_id = id});
}

static bool build_retention(Storage *storage, G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) processes = analysis_selected(storage->analysis);
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    Point point;
    for (unsigned number = 1; number <= process->image->scans->len; number++)
      if (index_scan_point(storage->analysis, process, number, &point))
        add_scan(storage, process, process_scan(process, number), point);
  }
  return true;
}

/* ---- allocation_id, which takes a walk ------------------------------------------------------- */

typedef struct {
  Numbering numbering;
  Table *scans, *nodes;
  uint64_t *next_node; /* By Upid: the row at which its next scan begins. */
} Linker;

static uint64_t of_nodes_scan(const Linker *linker, uint64_t node, size_t column) {
  uint64_t scan_id = table_cell(linker->nodes, NODE_SCAN, node).integer;
  return table_cell(linker->scans, column, scan_id - 1).integer;
}

static void link_scan(void *self, const ProcessState *state, const Scan *scan) {
  Linker *linker = self;
  Upid upid = state->process->upid;
  for (uint64_t *node = &linker->next_node[upid];
       *node < linker->nodes->rows && of_nodes_scan(linker, *node, SCAN_UPID) == upid &&
       of_nodes_scan(linker, *node, SCAN_NUMBER) == scan->number;
       ++*node) {
    Cell address = table_cell(linker->nodes, NODE_ADDRESS, *node);
    const Block *block =
        address.type == CELL_NULL ? NULL : live_find(state->live, HEAP_MALLOC, address.integer);
    uint64_t id = block ? numbering_find(&linker->numbering, state, block) : 0;
    if (id) column_set(&linker->nodes->columns[NODE_ALLOCATION], *node, stored_integer(id));
  }
}

static void number_block(void *self, const ProcessState *state, const Block *block,
                         G_GNUC_UNUSED LabelId label) {
  numbering_add(&((Linker *)self)->numbering, state, block);
}

static Observer begin_linking(void *self, G_GNUC_UNUSED const ProcessState *state) {
  return (Observer){self, .allocate = number_block, .scan = link_scan};
}

static Walker start_linking(Storage *storage) {
  Linker linker = {numbering_new(storage->analysis), storage_table(storage, &scan_table),
                   storage_table(storage, &retention_node_table),
                   g_new0(uint64_t, storage->analysis->processes->len)};
  for (uint64_t node = linker.nodes->rows; node-- > 0;)
    linker.next_node[of_nodes_scan(&linker, node, SCAN_UPID)] = node;
  return (Walker){g_memdup2(&linker, sizeof linker), .begin = begin_linking};
}

static bool finish_linking(G_GNUC_UNUSED Storage *storage, void *self,
                           G_GNUC_UNUSED GError **error) {
  g_autofree Linker *linker = self;
  numbering_clear(&linker->numbering);
  g_free(linker->next_node);
  return true;
}

static const TableWalk LINKING_WALK = {COLUMN_BIT(NODE_ALLOCATION), start_linking, finish_linking};

const TableSpec scan_table = {
    "scan", "Each scan of a process: its snapshots, and the one at its exit", build_retention,
    COLUMNS({"id", COLUMN_ROW_ID}, {"upid", COLUMN_KEY}, {"number", COLUMN_INTEGER},
            {"ts", COLUMN_INTEGER}, {"event", COLUMN_INTEGER}, {"cause", COLUMN_TEXT},
            {"is_last", COLUMN_INTEGER}, {"doubt", COLUMN_TEXT})};

const TableSpec retention_node_table = {
    "retention_node",
    "Each live malloc block and each root of a scan, with what it keeps alive",
    build_retention,
    COLUMNS({"id", COLUMN_ROW_ID}, {"scan_id", COLUMN_KEY}, {"retained_size", COLUMN_INTEGER},
            {"allocation_id", COLUMN_KEY}, {"address", COLUMN_INTEGER}, {"size", COLUMN_INTEGER},
            {"callsite_id", COLUMN_KEY}, {"verdict", COLUMN_TEXT}, {"dominator_id", COLUMN_KEY},
            {"holder_id", COLUMN_KEY}, {"is_inherited", COLUMN_INTEGER}, {"type", COLUMN_TEXT},
            {"path", COLUMN_TEXT}),
    TABLE_LARGE,
    &LINKING_WALK};

const TableSpec retention_edge_table = {
    "retention_edge", "Each pointer from a root or a block to a block", build_retention,
    COLUMNS({"id", COLUMN_ROW_ID}, {"scan_id", COLUMN_KEY}, {"source_node_id", COLUMN_KEY},
            {"target_node_id", COLUMN_KEY}, {"is_weak", COLUMN_INTEGER}),
    TABLE_LARGE};

const TableSpec retention_root_table = {
    "retention_root", "What each root node is: a global, a stack, registers or a mapping",
    build_retention,
    COLUMNS({"id", COLUMN_ROW_ID}, {"scan_id", COLUMN_KEY}, {"node_id", COLUMN_KEY},
            {"kind", COLUMN_TEXT}, {"name", COLUMN_TEXT}, {"description", COLUMN_TEXT},
            {"tid", COLUMN_INTEGER}, {"address", COLUMN_INTEGER}, {"mapping_id", COLUMN_KEY},
            {"callsite_id", COLUMN_KEY})};
