/* The calls that tell most are behind wrappers with long names, and far out of a library.
 *
 * library: libdeep.so
 * flags: -ldeep
 * runpath: $ORIGIN
 */
#include <stdlib.h>

#define CALLS(caller, callee)                                                                      \
  __attribute__((noipa)) void *caller(size_t size) { return callee(size); }

void *library_entry(size_t size);

#ifdef LIBRARY
// clang-format off
CALLS(level_1, malloc) CALLS(level_2, level_1) CALLS(level_3, level_2) CALLS(level_4, level_3)
CALLS(level_5, level_4) CALLS(level_6, level_5) CALLS(level_7, level_6) CALLS(level_8, level_7)
CALLS(level_9, level_8) CALLS(level_10, level_9) CALLS(level_11, level_10) CALLS(level_12, level_11)
CALLS(level_13, level_12) CALLS(level_14, level_13) CALLS(library_entry, level_14)
// clang-format on
#else
CALLS(try_to_allocate_and_count_the_usable_size, malloc)
CALLS(allocate_or_else_report_that_memory_is_short, try_to_allocate_and_count_the_usable_size)
CALLS(remember_session, allocate_or_else_report_that_memory_is_short)
CALLS(open_connection, library_entry)

void *volatile kept[2];

int main(void) {
  kept[0] = remember_session(200000);
  kept[1] = open_connection(100000);
  return 0;
}
#endif
