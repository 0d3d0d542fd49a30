/* The image's .buffers file, whose shared pages keep the latest events through any kind of death.
 * Where it cannot be had, the same structures live in private memory. */
#ifndef HEAPLEDGER_FILE_BUFFERS_H
#define HEAPLEDGER_FILE_BUFFERS_H

#include "common/format/container.h"
#include "common/os/compiler.h"
#include "file/space.h"

extern HIDDEN BuffersHead *buffers_head;

/* Sets `buffers_head`, and returns false if not even private memory could be had. */
bool buffers_create(uint64_t image_id, int pid, unsigned number);
bool buffers_are_shared(void);

/* The next stream's buffer, or NULL with the reason in `trouble`. One caller at a time. */
Buffer *buffers_add(Trouble *trouble);

/* Removes the file, once the trace holds all that it does. The buffers stay usable. */
void buffers_remove(void);
/* Removes the file of an earlier image of this process, if that ended cleanly by exec. */
void buffers_remove_predecessor(int pid, unsigned number);

/* In a forked child: unmaps a buffer of the parent's, or swaps it for private memory. */
void buffers_disown(Buffer *buffer, bool in_use);

#endif
