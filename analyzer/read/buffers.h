/* A copy of an image's buffers file, taken before its trace is read. */
#ifndef HEAPLEDGER_READ_BUFFERS_H
#define HEAPLEDGER_READ_BUFFERS_H

#include "read/image.h"

typedef struct {
  BuffersHead head;
  bool running;
  bool damaged;
  uint64_t horizon;    /* Up to this key, the copies agree with each other. */
  Cut first_in_flight; /* The earliest place where a thread inside a hook may add an event. */
  GArray *copies;      /* Private. */
} Buffers;

/* Where the recorder keeps the buffers of a trace, whose name has the usual suffix. */
char *buffers_path_of(const char *trace_path);

/* NULL if the image has no such file. */
Buffers *buffers_read(const Image *image);
void buffers_free(Buffers *buffers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffers, buffers_free)

/* Gives each stream the part of its buffer that its chunks lack. */
void buffers_attach(const Buffers *buffers, Image *image);

/* As a buffers file, of a process that is gone. */
void buffers_save(const Buffers *buffers, Archive *archive);

#endif
