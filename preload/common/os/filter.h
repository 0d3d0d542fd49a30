/* Reads a seccomp filter. */
#ifndef HEAPLEDGER_OS_FILTER_H
#define HEAPLEDGER_OS_FILTER_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>

/* Whether it could kill or signal a thread for one of these calls, with any arguments. A call that
 * merely fails is fine. One thread at a time may ask. */
bool filter_may_punish(const struct sock_fprog *filter, const int *numbers, size_t count);

/* How many the calling thread has, or 0 if /proc does not say. One caller at a time. */
unsigned filter_count(void);

#endif
