/* The accounting graphs, in the tables that Perfetto has for memory snapshots. */
#ifndef HEAPLEDGER_TABLES_SNAPSHOT_TABLES_H
#define HEAPLEDGER_TABLES_SNAPSHOT_TABLES_H

#include "tables/table.h"

extern const TableSpec memory_snapshot_table, process_memory_snapshot_table,
    memory_snapshot_node_table, memory_snapshot_edge_table;

#endif
