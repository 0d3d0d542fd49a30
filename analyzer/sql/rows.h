/* Prints the results of queries as they arrive, in memory that does not grow with them. */
#ifndef HEAPLEDGER_SQL_ROWS_H
#define HEAPLEDGER_SQL_ROWS_H

#include "sql/database.h"
#include "view/view.h"

/* Each returns a sink whose `self` the caller frees with g_free. */

/* Aligned columns, with nothing that a terminal would act on. */
RowSink rows_as_table(View *view);

/* RFC 4180, with nothing that a spreadsheet would take for a formula. */
RowSink rows_as_csv(View *view);

/* For each statement, an object with "columns", "rows" and "warnings". */
RowSink rows_as_json(View *view);

/* A value as valid UTF-8, or NULL for NULL. A real has all its digits, and a blob is in
 * hexadecimal. The caller frees it. */
char *row_value_text(sqlite3_stmt *statement, int column);

#endif
