/* Queries of RECORDING. */
#ifndef HEAPLEDGER_TESTS_QUERY_H
#define HEAPLEDGER_TESTS_QUERY_H

#include "harness/harness.h"

/* The rows of a query that must succeed, as CSV with no header and with spaces between the rows.
 * Options may follow the query. */
const char *run_query(Arguments arguments);
#define QUERY(...) run_query(ARGS(__VA_ARGS__))

#define EXPECT_ROWS(rows, ...)                                                                     \
  do {                                                                                             \
    const char *found = QUERY(__VA_ARGS__);                                                        \
    cr_expect_str_eq(found, rows, "'%s' is not '%s'", found, rows);                                \
  } while (0)

#endif
