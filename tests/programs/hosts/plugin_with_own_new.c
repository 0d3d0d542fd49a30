/* A C program has no operator new, so a plugin's own must be the one that it and its runtime call.
 *
 * library: libcounting.so plugins/counting_new.cpp
 * expect: live count_calls<main 111
 */
#include "host.h"

int main(void) {
  int (*count_calls)(void) = dlsym(load_plugin("libcounting.so"), "count_calls");
  CHECK(count_calls() == 2);
}
