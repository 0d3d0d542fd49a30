/* For the hook of syscall(). */
#ifndef HEAPLEDGER_HOOKS_DESCRIPTORS_H
#define HEAPLEDGER_HOOKS_DESCRIPTORS_H

#include <stdbool.h>

/* Whether the system call closes or replaces descriptors. */
bool is_renumbering_call(long number);
/* Makes such a call. Unlike close(), it is no point of cancellation. */
long renumber_by_number(long number, long first, long second, long third);

#endif
