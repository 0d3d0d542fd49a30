/* The image's .lz4 file. Any thread may append; each frame goes in whole or not at all. */
#ifndef HEAPLEDGER_FILE_TRACE_H
#define HEAPLEDGER_FILE_TRACE_H

#include "common/file/bookends.h"
#include "common/file/chunk.h"
#include "file/space.h"

/* Creates the file, still empty, and sets its `number`. */
Trouble trace_create(int pid, unsigned *number);

/* Whether the recording has a trace of a process with that pid. */
bool trace_exists_of(int pid);

Trouble trace_write_header(const Header *header);
/* The chunk has at most WRITTEN_CHUNK_BYTES. */
Trouble trace_write_chunk(const Chunk *chunk, Urgency urgency);
Trouble trace_write_end(const End *end);

/* For a scan, which must take no lock while threads are stopped. Returns a descriptor that the
 * caller closes, or minus an errno. */
int trace_open_aside(void);
Trouble trace_append_aside(int fd, const void *chunk, size_t bytes);

void trace_after_fork(void);

#endif
