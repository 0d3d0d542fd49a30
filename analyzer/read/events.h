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

enum { BATCH_EVENTS = 256 };

/* An EVENT_RECORD is always the last of its batch, and lasts until the next one is read. */
typedef struct {
  Event events[BATCH_EVENTS];
  size_t count;
  Record record;
  StackId free_stack; /* For that record, if it frees something. */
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
