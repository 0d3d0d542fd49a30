/* What a fold keeps of an image's files: a trace of the usual format, without the chunks that are
 * needed no more. */
#ifndef HEAPLEDGER_READ_REMNANT_H
#define HEAPLEDGER_READ_REMNANT_H

#include "read/image.h"

typedef struct {
  const Image *image;
  uint64_t end;   /* It takes the place of the trace up to this position. */
  uint32_t flags; /* FoldedFlags */
  void *self;
  uint64_t (*bytes_read)(void *self, uint32_t stream); /* Of an event stream. */
  bool (*needs_scan)(void *self, uint32_t number);     /* Of another, only the start is kept. */
} Remnant;

/* Archivers that only save. The second is for an image that has no RECORD_END. */
void remnant_save_trace(void *remnant, Archive *archive);
void remnant_save_buffers(void *remnant, Archive *archive);

#endif
