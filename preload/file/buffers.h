/* The image's .buffers file, whose shared pages keep the latest events through any kind of death.
 * Where it cannot be had, the same structures live in private memory. */
#ifndef HEAPLEDGER_FILE_BUFFERS_H
#define HEAPLEDGER_FILE_BUFFERS_H

#include "common/format/container.h"
#include "file/space.h"
#include "state/state.h"

extern HIDDEN BuffersHead *buffers_head;

/* Sets `buffers_head`, and returns false if not even private memory could be had. */
bool buffers_create(uint64_t image_id, int pid, unsigned number);
bool buffers_are_shared(void);

/* The next stream's buffer, or NULL with the reason in `trouble`. One caller at a time. */
Buffer *buffers_add(Trouble *trouble);

/* For kernel_copy(): the kernel copies through the file. It fails too if there is no file. */
bool buffers_copy(void *copy, uintptr_t address, size_t bytes);

/* Removes the file, once the trace holds all that it does. The buffers stay usable. */
void buffers_remove(void);
/* Removes the file of an earlier image of this process, if that ended cleanly by exec. */
void buffers_remove_predecessor(int pid, unsigned number);

/* Each mapping in turn, and then an empty span. */
Span buffers_mapping(size_t index);

/* In a forked child: unmaps the parent's buffers or, if one is `in_use`, swaps them for private
 * memory. */
void buffers_after_fork(bool in_use);
/* Leaves a head that says the recording has stopped. Returns the old one if it is mapped from the
 * file, for the caller to unmap. */
BuffersHead *buffers_leave_head(void);

#endif
