/* The events of one image, decoded and merged across its streams into the order that they had. */
#ifndef HEAPLEDGER_READ_EVENTS_H
#define HEAPLEDGER_READ_EVENTS_H

#include "read/image.h"
#include "read/stream_stacks.h"

typedef enum { EVENT_ALLOCATE, EVENT_FREE, EVENT_TIME, EVENT_RECORD } EventKind;

typedef struct {
  uint64_t address; /* Or the time. */
  uint64_t size;
  StackId stack; /* For a free, NO_STACK unless it was recorded. */
  uint32_t kind : 2;
  uint32_t lane : 30; /* Its stream, numbered densely from 0. */
} Event;

/* What an EVENT_RECORD stands for. Its `address` is its index in the batch's `records`. */
typedef struct {
  Record record;
  StackId free_stack; /* If it frees something. */
} BatchRecord;

/* No known record of an event stream is longer than MAX_PAYLOAD_BYTES. The rest of one is cut. */
enum { BATCH_EVENTS = 8192, BATCH_RECORDS = 2048, MAX_PAYLOAD_BYTES = 16384 };

typedef struct {
  size_t count, record_count, payload_bytes;
  uint64_t progress; /* Bytes of the image's event streams that have been read. */
  Event events[BATCH_EVENTS];
  BatchRecord records[BATCH_RECORDS];
  uint8_t payloads[4 * MAX_PAYLOAD_BYTES];
} Batch;

typedef struct EventReader EventReader;

/* `map` must outlive it. */
EventReader *event_reader_new(const Image *image, const FrameMap *map);
void event_reader_free(EventReader *reader);

size_t event_reader_lanes(const EventReader *reader);

/* Reads the next events that lie before `stop`. Returns false if there is none, and then a later
 * call may name a later stop. Damage in one stream ends them all, as the rest would mislead. */
bool event_reader_next(EventReader *reader, Cut stop, Batch *batch);

bool event_reader_damaged(const EventReader *reader);
/* Bytes of records decoded so far. */
uint64_t event_reader_progress(const EventReader *reader);
/* Closes its file until it is needed again. */
void event_reader_pause(EventReader *reader);

#endif
