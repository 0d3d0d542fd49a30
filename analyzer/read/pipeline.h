/* Decodes batches of events on a second thread, while the caller works through the earlier ones.
 * A short stretch is decoded on the caller's. */
#ifndef HEAPLEDGER_READ_PIPELINE_H
#define HEAPLEDGER_READ_PIPELINE_H

#include "read/events.h"

typedef struct Pipeline Pipeline;

Pipeline *pipeline_new(void);
void pipeline_free(Pipeline *pipeline);

/* The caller must then take every batch, and leave the reader alone until it has. */
void pipeline_start(Pipeline *pipeline, EventReader *reader);

/* The next batch before the reader's limit, or NULL. It lasts until the next call. */
const Batch *pipeline_next(Pipeline *pipeline);

#endif
