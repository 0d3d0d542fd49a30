/* Writes a trace on behalf of a process that has no recorder. */
#ifndef HEAPLEDGER_CONTROL_TRACE_WRITER_H
#define HEAPLEDGER_CONTROL_TRACE_WRITER_H

#include "common/file/bookends.h"

#include <glib.h>
#include <stdbool.h>

/* Each appends to `fd`, or returns false with errno set. */
bool trace_write_header(int fd, const Header *header);
bool trace_write_end(int fd, const End *end);

/* One stream of it. Start with the descriptor and the stream's number. */
typedef struct {
  int fd;
  uint32_t stream;
  uint64_t bytes; /* Written so far. */
  int error;      /* The first errno. Nothing is written after that. */
} StreamWriter;

void stream_write_bytes(StreamWriter *writer, const void *records, size_t bytes);
void stream_write(StreamWriter *writer, RecordType type, const Field *fields, size_t count);

#endif
