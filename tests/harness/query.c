#include "harness/query.h"

const char *run_query(Arguments arguments) {
  Arguments command = joined(ARGS(HEAPLEDGER_PATH, "sql", "--format=csv", RECORDING), arguments);
  const char *rows = strchr(assert_ok(run_command(command)).out, '\n');
  cr_assert(rows, "there is no header");
  return until_test_ends(g_strdelimit(g_strchomp(g_strdup(rows + 1)), "\n", ' '));
}
