/* A C program loads a C++ plugin, so the C++ runtime arrives late and outside the global scope. The
 * plugin throws across frames that allocate. Exceptions must work, and stacks must be right after
 * them.
 *
 * library: libthrower.so plugins/thrower.cpp
 * expect: live before_throw<validate<transact<run_transaction<main 1100
 * expect: live while_unwinding<transact<run_transaction<main 1300
 * expect: live after_catch<run_transaction<main 1700
 * expect: live while_unwinding<validate 0
 * expect: live after_catch<transact 0
 * expect: live scratch_space 0
 */
#include "host.h"

int main(void) {
  int (*run_transaction)(void) = dlsym(load_plugin("libthrower.so"), "run_transaction");
  int caught = 0;
  for (int i = 0; i < 100; i++) caught += run_transaction();
  printf("%d exceptions caught\n", caught);
}
