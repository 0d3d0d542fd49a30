/* The accounting graphs, in the tables that Perfetto has for memory snapshots. */
#ifndef HEAPLEDGER_GRAPHS_SNAPSHOT_TABLES_H
#define HEAPLEDGER_GRAPHS_SNAPSHOT_TABLES_H

#include "storage/table.h"

extern const TableSpec memory_snapshot_table, process_memory_snapshot_table,
    memory_snapshot_node_table, memory_snapshot_edge_table;

#endif
