/* What `heapledger sql` has: its tables, columns, functions and lifetime rules. */
#ifndef HEAPLEDGER_SQL_SCHEMA_H
#define HEAPLEDGER_SQL_SCHEMA_H

void schema_print_text(void);
void schema_print_json(void);

#endif
