#include "read/events.h"

#include "base/order.h"
#include "common/os/compiler.h"
#include "read/trace_file.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  Cursor piece;
  uint64_t key, time;
  uint32_t number, lane;
  bool free_has_stack;
  StreamPieces pieces;
  Codec codec;
  StreamStacks stacks;
} Lane;

/* A lane in the queue. Its key is here too, so that sifting touches no lane. */
typedef struct {
  uint64_t key;
  Lane *lane;
} Waiting;

struct EventReader {
  TraceFile file;
  const FrameMap *map;
  GPtrArray *lanes;
  Waiting *queue; /* A binary heap of the lanes that have not ended, the earliest first. */
  size_t waiting;
  ReadLimit limit;
  uint64_t step;
  uint64_t last_key; /* Of the last event, */
  const Lane *last;  /* and its lane or NULL. */
  Cut resumed_at;
  bool damaged, missed_events, tolerates_loss;
  uint64_t progress;
};

static void lane_free(void *data) {
  Lane *lane = data;
  stream_pieces_clear(&lane->pieces);
  stream_stacks_clear(&lane->stacks);
  g_free(lane);
}

static gboolean add_lane(void *number, void *stream, void *lanes) {
  uint32_t id = GPOINTER_TO_UINT(number);
  if (!stream_has_events(id)) return false;
  Lane *lane = g_new(Lane, 1);
  *lane = (Lane){.number = id, .lane = ((GPtrArray *)lanes)->len, .pieces = {.index = stream}};
  g_ptr_array_add(lanes, lane);
  return false;
}

EventReader *event_reader_new(const Image *image, const FrameMap *map) {
  EventReader *reader = g_new(EventReader, 1);
  *reader = (EventReader){
      .file = IMAGE_FILE(image), .map = map, .lanes = g_ptr_array_new_with_free_func(lane_free)};
  g_tree_foreach(image->streams, add_lane, reader->lanes);
  reader->waiting = reader->lanes->len;
  reader->queue = g_new(Waiting, reader->waiting);
  for (size_t i = 0; i < reader->waiting; i++)
    reader->queue[i] = (Waiting){0, reader->lanes->pdata[i]};
  return reader;
}

void event_reader_free(EventReader *reader) {
  trace_file_close(&reader->file);
  g_ptr_array_unref(reader->lanes);
  g_free(reader->queue);
  g_free(reader);
}

size_t event_reader_lanes(const EventReader *reader) { return reader->lanes->len; }
bool event_reader_damaged(const EventReader *reader) { return reader->damaged; }
void event_reader_pause(EventReader *reader) { trace_file_close(&reader->file); }

/* ---- Merging ------------------------------------------------------------------------------- */

static bool comes_first(Waiting a, Waiting b) {
  return a.key != b.key ? a.key < b.key : a.lane->number < b.lane->number;
}

ALWAYS_INLINE void replace_first(EventReader *reader, Waiting entry) {
  Waiting *queue = reader->queue;
  size_t at = 0;
  for (size_t child = 1; child < reader->waiting; at = child, child = 2 * child + 1) {
    if (child + 1 < reader->waiting) child += comes_first(queue[child + 1], queue[child]);
    if (comes_first(entry, queue[child])) break;
    queue[at] = queue[child];
  }
  queue[at] = entry;
}

static void refill_first(EventReader *reader) {
  Lane *lane = reader->queue[0].lane;
  if (stream_pieces_next(&lane->pieces, &reader->file, &lane->piece)) {
    reader->progress += cursor_left(&lane->piece);
    return;
  }
  reader->damaged = lane->pieces.damaged;
  stream_pieces_clear(&lane->pieces);
  reader->waiting--;
  replace_first(reader, reader->queue[reader->waiting]);
}

/* Where in its piece a lane must stop, for as long as its key stays as it is. */
static inline const uint8_t *stop_in_piece(const Lane *lane, const Cut *stop) {
  if (G_LIKELY(lane->key < stop->key)) return lane->piece.end;
  if (lane->key > stop->key) return lane->piece.at;
  if (lane->number != stop->stream || stop->offset >= lane->pieces.offset) return lane->piece.end;
  return lane->piece.end - MIN(lane->pieces.offset - stop->offset, cursor_left(&lane->piece));
}

/* ---- Decoding ------------------------------------------------------------------------------ */

static StackId current_stack(const Lane *lane) {
  return stream_stacks_at(&lane->stacks, lane->codec.slot);
}

static inline StackId take_free_stack(Lane *lane) {
  if (G_LIKELY(!lane->free_has_stack)) return NO_STACK;
  lane->free_has_stack = false;
  return current_stack(lane);
}

/* Events come in order, so only the first can belong before the place where it resumed. */
static void note_place(EventReader *reader, const Lane *lane, uint64_t key) {
  const Cut *resumed = &reader->resumed_at;
  if (G_UNLIKELY(key <= resumed->key))
    reader->missed_events |= key < resumed->key || lane->number < resumed->stream;
  reader->last = lane;
  reader->last_key = key;
}

static void add_event(EventReader *reader, Batch *batch, const Lane *lane, EventKind kind,
                      uint64_t value) {
  note_place(reader, lane, lane->key);
  batch->events[batch->count++] =
      (Event){.address = value, .stack = current_stack(lane), .kind = kind, .lane = lane->lane};
}

static void halt_after(EventReader *reader, const Batch *batch) {
  reader->limit.step = reader->step + batch->count;
}

static void decode_time(EventReader *reader, Lane *lane, Batch *batch) {
  Cursor rest = lane->piece;
  uint64_t time = lane->time + cursor_varint(&rest);
  if (!rest.failed && MIN(time, MAX_TIME) > reader->limit.time) {
    lane->piece.at--;
    halt_after(reader, batch);
    return;
  }
  lane->piece = rest;
  lane->time = time;
  if (!rest.failed) add_event(reader, batch, lane, EVENT_TIME, MIN(time, MAX_TIME));
}

static void decode_general(EventReader *reader, Lane *lane, Batch *batch) {
  Record record;
  lane->piece.at--;
  if (!cursor_record(&lane->piece, &record)) return;
  size_t bytes = MIN(cursor_left(&record.payload), MAX_PAYLOAD_BYTES);
  record.payload =
      cursor_over(memcpy(batch->payloads + batch->payload_bytes, record.payload.at, bytes), bytes);
  batch->payload_bytes += bytes;
  bool frees = record.type == RECORD_UNMAP || record.type == RECORD_POOL_FREE ||
               record.type == RECORD_POOL_RESET || record.type == RECORD_STACK_RETURN ||
               record.type == RECORD_UNMAP_SEGMENT;
  batch->records[batch->record_count] =
      (BatchRecord){record, frees ? take_free_stack(lane) : NO_STACK};
  add_event(reader, batch, lane, EVENT_RECORD, batch->record_count++);
  if (record.type == RECORD_MARK && reader->limit.after_mark) halt_after(reader, batch);
}

/* Any record but an allocation, a free or a key. */
static void decode_other(EventReader *reader, Lane *lane, Batch *batch) {
  Cursor *piece = &lane->piece;
  switch (*piece->at++) {
  case TAG_GENERAL: decode_general(reader, lane, batch); break;
  case TAG_STACK_DEFINE:
    lane->codec.slot = stream_stacks_define(&lane->stacks, reader->map, piece);
    break;
  case TAG_STACK_SELECT: lane->codec.slot = (uint32_t)get_bytes(&piece->at, 2); break;
  case TAG_FREE_STACK: lane->free_has_stack = true; break;
  case TAG_TIME: decode_time(reader, lane, batch); break;
  default: piece->failed = true;
  }
}

static size_t room_in_batch(const EventReader *reader) {
  return MIN(reader->limit.step - reader->step, BATCH_EVENTS);
}

ALWAYS_INLINE Event decode_allocation(Lane *lane, unsigned tag, bool is_object,
                                      const uint8_t **at) {
  uint64_t address = get_allocate(&lane->codec, tag, at);
  return (Event){address,   lane->codec.last_size, current_stack(lane), EVENT_ALLOCATE, is_object,
                 lane->lane};
}

ALWAYS_INLINE Event decode_free(Lane *lane, unsigned tag, const uint8_t **at) {
  uint64_t address = get_free(&lane->codec, tag, at);
  return (Event){address, 0, take_free_stack(lane), EVENT_FREE, false, lane->lane};
}

/* The first lane's, which may then be the first no more. False if it is damaged. */
ALWAYS_INLINE bool decode_key(EventReader *reader, Lane *lane, unsigned tag) {
  lane->key += tag == TAG_KEY ? cursor_varint(&lane->piece) : tag - TAG_SHORT_KEY;
  if (G_UNLIKELY(lane->piece.failed)) return false;
  replace_first(reader, (Waiting){lane->key, lane});
  return true;
}

/* Decodes allocations, frees and keys, from lane to lane, since busy threads take turns with nearly
 * every event. Returns whether another record is next. */
static bool decode_run(EventReader *reader, Batch *batch, size_t room) {
  Event *event = batch->events + batch->count;
  const Event *full = event + room;
  Lane *lane = reader->queue[0].lane;
  const uint8_t *at = lane->piece.at, *stop = stop_in_piece(lane, &reader->limit.cut);
  uint64_t key_of_last = 0;
  bool is_other = false;
  while (at < stop && event < full) {
    unsigned tag = *at++;
    if (tag & TAG_ALLOCATE) {
      *event++ = decode_allocation(lane, tag, false, &at);
    } else if ((tag & ~CODE_MASK) == TAG_FREE) {
      *event++ = decode_free(lane, tag, &at);
    } else if (tag & TAG_SHORT_KEY || tag == TAG_KEY) {
      lane->piece.at = at;
      if (!decode_key(reader, lane, tag)) break;
      lane = reader->queue[0].lane;
      at = lane->piece.at;
      stop = stop_in_piece(lane, &reader->limit.cut);
      continue;
    } else if (tag == TAG_OBJECT && *at & TAG_ALLOCATE) {
      tag = *at++;
      *event++ = decode_allocation(lane, tag, true, &at);
    } else {
      is_other = true;
      break;
    }
    key_of_last = lane->key;
  }
  lane->piece.at = at - is_other;
  event -= at > lane->piece.end; /* One that ran past the end was made up from the slack. */
  if (event > batch->events + batch->count)
    note_place(reader, reader->lanes->pdata[event[-1].lane], key_of_last);
  batch->count = (size_t)(event - batch->events);
  return is_other;
}

static bool is_full(const EventReader *reader, const Batch *batch) {
  return batch->count == room_in_batch(reader) || batch->record_count == BATCH_RECORDS ||
         batch->payload_bytes > sizeof batch->payloads - MAX_PAYLOAD_BYTES;
}

void event_reader_aim(EventReader *reader, ReadLimit limit) {
  reader->limit = limit;
  reader->limit.step = MAX(limit.step, reader->step);
}

bool event_reader_halted(const EventReader *reader) { return reader->step == reader->limit.step; }

bool event_reader_next(EventReader *reader, Batch *batch) {
  batch->count = batch->record_count = batch->payload_bytes = 0;
  while (reader->waiting && !reader->damaged && !is_full(reader, batch)) {
    Lane *lane = reader->queue[0].lane;
    if (G_UNLIKELY(lane->piece.at == lane->piece.end)) {
      refill_first(reader);
      continue;
    }
    if (stop_in_piece(lane, &reader->limit.cut) == lane->piece.at) break;
    bool is_other =
        decode_run(reader, batch, reader->last ? room_in_batch(reader) - batch->count : 1);
    lane = reader->queue[0].lane;
    if (is_other) decode_other(reader, lane, batch);
    reader->damaged = lane->piece.failed || lane->piece.at > lane->piece.end;
  }
  reader->step += batch->count;
  batch->progress = reader->progress;
  return batch->count > 0;
}

/* ---- Resuming ------------------------------------------------------------------------------ */

static uint64_t offset_of(const Lane *lane) {
  return lane->pieces.offset - cursor_left(&lane->piece);
}

Cut event_reader_place(const EventReader *reader) {
  const Lane *lane = reader->last;
  return lane ? (Cut){reader->last_key, lane->number, offset_of(lane)} : reader->resumed_at;
}

static int towards_number(const void *number, const void *lane) {
  return ORDER_OF(*(const uint32_t *)number, (*(Lane *const *)lane)->number);
}

uint64_t event_reader_offset(const EventReader *reader, uint32_t stream) {
  const GPtrArray *lanes = reader->lanes;
  Lane **lane = lanes->len
                    ? bsearch(&stream, lanes->pdata, lanes->len, sizeof(void *), towards_number)
                    : NULL;
  return lane ? offset_of(*lane) : 0;
}

void event_reader_tolerate_loss(EventReader *reader) { reader->tolerates_loss = true; }

bool event_reader_missed_events(const EventReader *reader) { return reader->missed_events; }

static DEFINE_SHAPE(codec_shape, Codec, 2080, SAVED(last_allocated), SAVED(last_freed),
                    SAVED(last_size), SAVED(slot), SAVED(recent));

static void archive_lane(EventReader *reader, Lane *lane, Archive *archive) {
  uint64_t offset = offset_of(lane);
  uint8_t free_has_stack = lane->free_has_stack;
  ARCHIVE(archive, offset);
  ARCHIVE(archive, free_has_stack);
  ARCHIVE(archive, lane->key);
  ARCHIVE(archive, lane->time);
  archive_shaped(archive, &lane->codec, codec_shape());
  stream_stacks_archive(&lane->stacks, reader->map, archive);
  if (!archive_require(archive, lane->codec.slot < STACK_SLOTS) || !archive->loading) return;
  lane->free_has_stack = free_has_stack;
  /* A fold stays of use even if the last events that it took in have been lost from the buffers. */
  bool is_there = stream_pieces_seek(&lane->pieces, &reader->file, offset, &lane->piece);
  reader->damaged |= !is_there;
  archive_require(archive, is_there || reader->tolerates_loss);
  reader->progress += lane->pieces.offset;
}

static int by_order(const void *a, const void *b) {
  return comes_first(*(const Waiting *)a, *(const Waiting *)b) ? -1 : 1;
}

/* A sorted array is a heap. */
static void requeue(EventReader *reader) {
  for (size_t i = 0; i < reader->waiting; i++) reader->queue[i].key = reader->queue[i].lane->key;
  if (reader->waiting) qsort(reader->queue, reader->waiting, sizeof(Waiting), by_order);
}

void event_reader_archive(EventReader *reader, Archive *archive, void *lane_states,
                          const SavedShape *state) {
  Cut place = event_reader_place(reader);
  ARCHIVE(archive, place.key);
  ARCHIVE(archive, place.stream);
  ARCHIVE(archive, place.offset);
  ARCHIVE(archive, reader->step);
  Lane **lanes = (Lane **)reader->lanes->pdata;
  guint next = 0;
  for (uint32_t left = archive_count(archive, lane_states ? reader->lanes->len : 0); left;
       left--, next++) {
    uint32_t number = archive->loading ? 0 : lanes[next]->number;
    ARCHIVE(archive, number);
    while (next < reader->lanes->len && lanes[next]->number != number) next++;
    if (!archive_require(archive, next < reader->lanes->len)) return;
    archive_lane(reader, lanes[next], archive);
    archive_shaped(archive, (char *)lane_states + next * state->row_bytes, state);
  }
  if (!archive->loading) return;
  reader->resumed_at = place;
  requeue(reader);
}
