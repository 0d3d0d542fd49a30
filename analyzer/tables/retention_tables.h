/* The retention graph of every scan, as tables. */
#ifndef HEAPLEDGER_TABLES_RETENTION_TABLES_H
#define HEAPLEDGER_TABLES_RETENTION_TABLES_H

#include "tables/table.h"

extern const TableSpec scan_table, retention_node_table, retention_edge_table, retention_root_table;

#endif
