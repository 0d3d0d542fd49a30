/* How a process image's streams of records are laid out in files. See docs/format.md. */
#ifndef HEAPLEDGER_FORMAT_CONTAINER_H
#define HEAPLEDGER_FORMAT_CONTAINER_H

#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

#define TRACE_SUFFIX ".lz4"
/* The buffers file is hidden from the shell's patterns, since people truncate files to free a disk,
 * and a store to a page that was cut off would kill the program. In version 1 it had no prefix. */
#define BUFFERS_PREFIX "."
#define BUFFERS_SUFFIX ".buffers"
/* A trace goes on in segments from number 1, so that its start can be removed: PID.N+NUMBER.lz4. */
#define SEGMENT_MARK "+"
/* What stands for the events that were removed. See docs/format-folded.md. */
#define FOLDED_FILE_NAME "heapledger.folded"
/* With a uid, it names a subdirectory for the images that are forked after root became that user.
 */
#define USER_DIRECTORY_PREFIX "user."
/* A copy of the recorder, for processes that cannot read the original. It is hidden as the buffers
 * are, and for the same reason. */
#define RECORDER_FOLDER ".recorder"
#define RECORDER_NAME "libheapledger.so"
#define RECORDER_COPY RECORDER_FOLDER "/" RECORDER_NAME

/* The first frame of a trace holds these 10 bytes, the version as a varint, and RECORD_PROCESS. */
#define TRACE_MAGIC "heapledger"
enum { TRACE_MAGIC_BYTES = sizeof TRACE_MAGIC - 1, OLDEST_FORMAT_VERSION = 1, FORMAT_VERSION = 2 };

/* ---- Chunks: a tag, then one lz4 frame of whole records ---------------------------------- */

enum {
  LZ4_FRAME_MAGIC = 0x184D2204,
  TAG_MAGIC = 0x184D2A5B, /* One of lz4's skippable frames. */
  CHUNK_MAX_BYTES = 1 << 20,
};

enum {
  STREAM_DEFINITIONS = 0,
  STREAM_FIRST_EVENTS = 1,
  STREAM_END = 0x3fffffff,        /* Each chunk is one RECORD_END, at offset 0. */
  STREAM_FIRST_SCAN = 0x40000000, /* One stream for each scan. */
  STREAM_FIRST_RESERVED = 0x60000000,
};

typedef struct {
  uint32_t magic;
  uint32_t tag_bytes; /* Of the fields below. */
  uint32_t stream;
  uint32_t raw_bytes;
  uint64_t offset; /* Of the chunk's first byte in its stream. */
  uint32_t frame_bytes;
  uint32_t check;
} ChunkTag;
static_assert(sizeof(ChunkTag) == 32, "fixed by the format");
enum { TAG_BYTES = sizeof(ChunkTag) - offsetof(ChunkTag, stream) };

/* 32-bit FNV-1a of the bytes before `check`. */
static inline uint32_t tag_check(const ChunkTag *tag) {
  const uint8_t *bytes = (const uint8_t *)tag;
  uint32_t hash = 2166136261U;
  /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every byte is set. */
  for (size_t i = 0; i < offsetof(ChunkTag, check); i++) hash = (hash ^ bytes[i]) * 16777619U;
  return hash;
}

/* A point in the merged order of events. Before it lie all records with a smaller key, and those
 * with this key unless they are in `stream` at or past `offset`. */
typedef struct {
  uint64_t key;
  uint32_t stream;
  uint64_t offset;
} Cut;

/* Moves `cut`, which starts as zeros, past everything that one stream has published. */
static inline void cut_include(Cut *cut, Cut stream_end) {
  if (stream_end.key > cut->key) *cut = stream_end;
}

/* ---- The buffers file: what is not yet in a chunk, in pages that outlive the process -------- */

#define BUFFERS_MAGIC UINT64_C(0x3130667562706c68) /* "hlpbuf01" */
enum { BUFFERS_HEAD_BYTES = 4096, BUFFER_BYTES = 64 * 1024, MAX_OWN_REGIONS = 64 };

typedef enum {
  RECORDER_RECORDING,
  RECORDER_ENDED,   /* The image is ending, and RECORD_END is in the trace. */
  RECORDER_STOPPED, /* Recording could not go on; `stop_cause` says why. */
} RecorderState;

typedef struct {
  uint64_t start, bytes;
} OwnRegion;

enum { BUFFERS_SCRATCH_BYTES = 48 };

/* What a scan needs to know of a CPython in the process. All zeros if there is none. */
typedef struct {
  uint64_t minor;
  uint64_t modules; /* The address of sys.modules, or 0. */
  uint64_t arenas;  /* That of the map in format/pymalloc.h, or 0. */
  uint64_t code_type;
} PythonLandmarks;

/* The recorder holds flock(LOCK_EX) on the file for as long as the image lives. */
typedef struct {
  uint64_t magic;
  uint64_t image_id;
  _Atomic uint32_t state;   /* RecorderState */
  _Atomic uint32_t streams; /* Buffer N belongs to stream N. */
  _Atomic uint32_t scans;   /* Whoever starts a scan takes the next number. */
  uint32_t stop_cause;      /* StopCause */
  uint32_t stop_errno;
  _Atomic uint32_t untraced_children; /* Forked children that could not create their files. */
  uint32_t untraced_child_errno;
  _Atomic uint32_t own_region_count;
  OwnRegion own_regions[MAX_OWN_REGIONS]; /* The recorder's anonymous memory. */
  _Atomic uint64_t finisher; /* Its code that completes a system call after a pause, or 0. */
  uint32_t process_flags;    /* As in RECORD_PROCESS. */
  uint8_t scratch[BUFFERS_SCRATCH_BYTES]; /* See buffers_copy(). */
  PythonLandmarks python;
} BuffersHead;
static_assert(sizeof(BuffersHead) <= BUFFERS_HEAD_BYTES, "fixed by the format");

enum { BUFFER_HEAD_BYTES = 64, BUFFER_DATA_BYTES = BUFFER_BYTES - BUFFER_HEAD_BYTES };

/* `data` holds bytes `base` to `published` of the stream. `base` moves only once they are all in
 * the trace, so a copy is good if `base` was the same before and after it. */
typedef struct {
  _Atomic uint64_t base;
  _Atomic uint64_t published; /* Stored with release, after the bytes that it covers. */
  _Atomic uint64_t key;       /* The stream's latest order key. */
  _Atomic uint32_t tid;       /* The thread that writes to it now. */
  _Atomic uint32_t busy;      /* Not 0 while that thread is inside a hook. */
  _Atomic uint64_t moving;    /* The block that it is resizing, until the free is published. */
  uint8_t reserved[24];
  uint8_t data[BUFFER_DATA_BYTES];
} Buffer;
static_assert(sizeof(Buffer) == BUFFER_BYTES, "fixed by the format");

static inline uint64_t buffer_file_offset(uint32_t stream) {
  return BUFFERS_HEAD_BYTES + (uint64_t)stream * BUFFER_BYTES;
}

/* ---- The quota: one page for all processes of a recording, and its keeper ------------------- */

#define QUOTA_FILE_NAME ".size"

typedef struct {
  _Atomic uint64_t written;   /* By the recorders, less the buffers files that they removed. */
  _Atomic int64_t correction; /* With it, `written` is what the directory takes now. */
  _Atomic uint64_t limit;     /* Recording stops when it would take more. */
  _Atomic uint64_t keep;      /* A keeper folds so that it does not. */
  _Atomic uint64_t share;     /* Of the disk, when the recording began. */
  _Atomic uint64_t asked;     /* The last HEAPLEDGER_KEEP that a process had, or 0. */
  _Atomic uint32_t first_pid; /* 0 until the fields above are set. */
  _Atomic uint32_t turn;      /* When it changes, each recorder begins a new segment. */
} DiskQuota;

#endif
