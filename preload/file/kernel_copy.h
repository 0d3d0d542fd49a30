/* Reads memory that another thread may unmap or protect at any instant. To ask first whether it is
 * readable would not do, so only the kernel touches it. */
#ifndef HEAPLEDGER_FILE_KERNEL_COPY_H
#define HEAPLEDGER_FILE_KERNEL_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies up to BUFFERS_SCRATCH_BYTES. Returns false, and leaves zeros, unless it could read all. */
bool kernel_copy(void *copy, uintptr_t address, size_t bytes);

#endif
