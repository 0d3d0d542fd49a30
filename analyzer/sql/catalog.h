/* Every table, in the order in which they are built and listed. */
#ifndef HEAPLEDGER_SQL_CATALOG_H
#define HEAPLEDGER_SQL_CATALOG_H

#include "tables/table.h"

/* Ends with NULL. */
extern const TableSpec *const sql_tables[];

/* Its CREATE TABLE statement. The caller frees it. */
char *table_declaration(const TableSpec *spec);

#endif
