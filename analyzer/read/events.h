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
  uint32_t is_object : 1; /* An allocation of pymalloc's. */
  uint32_t lane : 29;     /* Its stream, numbered densely from 0. */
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

/* Reading ends at whichever of these comes first. Each Event is one *step*. */
typedef struct {
  Cut cut;
  uint64_t step;   /* After so many since the image's start. */
  uint64_t time;   /* Before the first EVENT_TIME that is later. */
  bool after_mark; /* After the next RECORD_MARK. */
} ReadLimit;
#define READ_TO(limit_cut) ((ReadLimit){.cut = (limit_cut), .step = UINT64_MAX, .time = UINT64_MAX})

void event_reader_aim(EventReader *reader, ReadLimit limit);
/* Reads the next events before the limit. Returns false if there is none, and then it may be aimed
 * further. Damage in one stream ends them all, as the rest would mislead. */
bool event_reader_next(EventReader *reader, Batch *batch);
/* Whether it stopped for the limit's step, time or mark, and so perhaps short of its cut. */
bool event_reader_halted(const EventReader *reader);
bool event_reader_damaged(const EventReader *reader);

/* The cut just after the last event that was read. */
Cut event_reader_place(const EventReader *reader);
/* Loads only into a new reader, whose image may have grown since. `lane_states` is an array with
 * a `state` of the caller's for each lane. With none, the reader that
 * loads it cannot go on. */
void event_reader_archive(EventReader *reader, Archive *archive, void *lane_states,
                          const SavedShape *state);
/* Makes the next load succeed, as damaged, if a stream does not reach the place any more. */
void event_reader_tolerate_loss(EventReader *reader);
/* How many bytes of that stream it has read. */
uint64_t event_reader_offset(const EventReader *reader, uint32_t stream);
/* Whether it has met an event that belongs before the place where it was saved. */
bool event_reader_missed_events(const EventReader *reader);
/* Closes its file until it is needed again. */
void event_reader_pause(EventReader *reader);

#endif
