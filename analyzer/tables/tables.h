/* The smaller tables. docs/sql.md says what their columns mean. */
#ifndef HEAPLEDGER_TABLES_TABLES_H
#define HEAPLEDGER_TABLES_TABLES_H

#include "tables/storage.h"

/* process_tables.c */
extern const TableSpec process_table, thread_table, stats_table;

/* name_tables.c */
extern const TableSpec category_table, heap_table, metadata_table;

/* stack_tables.c */
extern const TableSpec mapping_table, frame_table, symbol_table, callsite_table;
extern const TableSpec heap_profile_table;

/* timeline_tables.c */
extern const TableSpec track_table, thread_track_table, counter_track_table;
extern const TableSpec process_counter_track_table, counter_table, slice_table;

#endif
