/* One process image's files, as they were when opened: every later read sees the same events, even
 * if the process still runs. An Image holds no descriptor. */
#ifndef HEAPLEDGER_READ_IMAGE_H
#define HEAPLEDGER_READ_IMAGE_H

#include "read/cursor.h"
#include "read/trace_parts.h"

#include <glib.h>
#include <sys/stat.h>

/* Later times are read as this one, 146 years after boot, so that sums of times cannot wrap. */
#define MAX_TIME (UINT64_C(1) << 62)

enum { MOST_HEADER_BYTES = 64 * 1024 };

/* RECORD_PROCESS. */
typedef struct {
  uint64_t image_id;
  uint32_t pid, parent_pid;
  uint64_t start_time, start_wall_time;
  uint64_t page_size; /* A power of two. */
  uint32_t flags;     /* ProcessFlags */
  uint64_t sample_interval;
  uint64_t forked_from; /* An image id, or 0. */
  Cut fork_cut;
  char *executable;
  GStrv arguments; /* With their secrets masked. */
  char *allocator; /* The path of the module that serves malloc. */
  Obstacle obstacle;
  uint32_t forking_tid;
} ImageHeader;

typedef enum {
  ENDING_EXIT,
  ENDING_EXEC,
  ENDING_STOPPED,  /* Recording stopped while the program went on. */
  ENDING_UNTRACED, /* The program ran, but could not be recorded. */
  ENDING_SUDDEN,   /* Killed or crashed. The buffers file has its last events. */
  ENDING_RUNNING,
  ENDING_UNKNOWN,  /* Neither RECORD_END nor buffers: the last events are lost. */
  ENDING_DETACHED, /* Its recording was ended on purpose, and it ran on. */
  ENDING_SCANNED,  /* It was never recorded, and ran on after its one scan. */
} Ending;

/* RECORD_END, or what the buffers file says in its place. */
typedef struct {
  Ending how;
  uint32_t status; /* The exit status, or a StopCause. */
  uint32_t error_number;
  uint64_t time; /* 0 if not known. */
  Cut cut;       /* Nothing past it is read. */
  Cut settled;   /* Of a running process: no event can still turn up before it. */
  uint64_t peak_resident_bytes;
  char *next_program; /* What was given to exec, or NULL. */
  Obstacle next_obstacle;
  uint32_t untraced_children, untraced_child_errno;
} ImageEnd;

typedef struct {
  uint64_t position; /* Of the lz4 frame in the file. */
  uint64_t offset;   /* Of its first byte in its stream. */
  uint32_t frame_bytes, raw_bytes;
} Chunk;

/* Where the bytes of one stream are: its chunks up to the first hole, then its buffer. */
typedef struct {
  uint32_t number;
  GArray *chunks; /* Chunk */
  GBytes *tail;   /* From the buffers file, or NULL. */
  uint64_t start; /* What came before this offset was folded away. */
  uint64_t bytes; /* Of that, the chunks and the tail. */
  bool broken;    /* More was written, or may have been, and is lost. */
} StreamIndex;

static inline bool stream_has_events(uint32_t number) {
  return number >= STREAM_FIRST_EVENTS && number < STREAM_END;
}

/* The offset at which the chunks before that position of the trace end. */
uint64_t stream_bytes_before(const StreamIndex *stream, uint64_t position);

/* RECORD_SCAN. */
typedef struct {
  const StreamIndex *stream;
  Cut cut;
  uint64_t time;
  ScanTrigger trigger;
} ScanInfo;

typedef struct Image Image;
struct Image {
  char *path;
  struct stat status;  /* From before anything was read. */
  const Image *parent; /* The one that it was forked from, if its Recording has that. */
  ImageHeader header;
  uint64_t header_bytes;
  const FoldedImage *folded; /* NULL unless some of its events were folded away. */
  GArray *parts;             /* TracePart. Positions in the trace count through them all. */

  /* Known once its streams are read. */
  uint64_t file_bytes;
  GArray *tags;          /* ChunkTag: of the chunks up to the first damage. */
  uint64_t intact_bytes; /* Where those end in the file. */
  ImageEnd end;
  Chunk end_chunk;      /* Zeros unless `end` is from one. */
  bool is_held;         /* A process has its buffers, even if it has written its end. */
  bool damaged;         /* Some bytes of the trace belong to no chunk, or a chunk is missing. */
  GTree *streams;       /* StreamIndex by number */
  GArray *scans;        /* ScanInfo, in the order of their cuts */
  uint32_t lost_scans;  /* Those whose start cannot be read. */
  GArray *moving;       /* uint64_t: blocks in a realloc at the end, whose frees may be missing. */
  GBytes *buffers_head; /* A BuffersHead, or NULL. */
};

/* NULL, with an error, if the file does not start as a trace of a known version. Before its
 * streams are read, `tags` may be filled with those that the file is known to begin with, which are
 * then not read again. */
Image *image_open_header(const char *path, GError **error);
Image *image_open_folded(const FoldedImage *folded, GError **error);
void image_read_streams(Image *image);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* NULL if the image has none of that number. */
const StreamIndex *image_stream(const Image *image, uint32_t number);

/* The first position from `position` on at which a chunk ends, or else that of the last. */
uint64_t image_chunk_boundary(const Image *image, uint64_t position);

/* As scan_claim_find(). */
uint32_t image_claimed_scan(const Image *image);

bool image_was_moving(const Image *image, uint64_t address);

#define CUT_AFTER_ALL ((Cut){UINT64_MAX, UINT32_MAX, UINT64_MAX})
/* Negative, 0 or positive, as `a` lies before, at or after `b`. */
int cut_compare(Cut a, Cut b);

#endif
