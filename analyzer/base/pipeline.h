/* Fills batches on a second thread, while the caller works through the earlier ones. The first few
 * are filled on the caller's. */
#ifndef HEAPLEDGER_BASE_PIPELINE_H
#define HEAPLEDGER_BASE_PIPELINE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Pipeline Pipeline;

/* False if there is no further batch. */
typedef bool (*BatchFiller)(void *source, void *batch);

Pipeline *pipeline_new(BatchFiller fill, size_t batch_bytes);
void pipeline_free(Pipeline *pipeline);

/* The caller must then take every batch, and leave the source alone until it has. */
void pipeline_start(Pipeline *pipeline, void *source);

/* The next batch, or NULL. It lasts until the next call. */
void *pipeline_next(Pipeline *pipeline);

/* For the filler: whether the caller has enough batches to go on with for a while. */
bool pipeline_is_ahead(Pipeline *pipeline);

#endif
