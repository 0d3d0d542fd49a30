/* What the parts of the scanner share. Each part has a header of its own. */
#ifndef HEAPLEDGER_SCAN_STATE_H
#define HEAPLEDGER_SCAN_STATE_H

#include "common/file/chunk.h"
#include "common/os/arithmetic.h"
#include "common/os/clock.h"
#include "common/os/range.h"
#include "common/os/sys.h"
#include "common/pause/pause.h"
#include "common/scan/scanner.h"
#include "common/scan/stash.h"
#include "scan_cpu.h"

enum {
  MAX_MAPPINGS = 1 << 18,
  PAGE_BATCH = 4096,       /* Pages whose state is asked for at once. */
  PIECE_BYTES = 32 * 1024, /* Memory that is read, and encoded as one record, at once. */
  SPARE_STACK_BYTES = 128 * 1024,
};

/* What a fork does about a mapping. */
typedef enum {
  FORK_KEEPS,
  FORK_OMITS,       /* Or wipes. */
  FORK_RACES_READS, /* It is the ring of some asynchronous I/O. */
  FORK_DISTURBS,    /* A userfaultfd would be told, or a copy needs a page of hugetlbfs. */
} ForkEffect;

typedef struct {
  uint64_t start, end;
  uint64_t occupied;     /* Bytes in memory or in swap. */
  uint64_t shared_bytes; /* Written to, and also mapped by another process. */
  uint32_t flags;        /* MappingFlags */
  bool written;          /* It has pages that did not come from a file unchanged. */
  bool swapped, mergeable;
  bool huge; /* Some of its pages are transparent huge pages. */
  bool is_libc_data, is_break;
  bool striped;
  bool opaque; /* Nothing tells its touched pages from the rest, so none may be read. */
  ForkEffect fork;
  uint8_t *kept_states, *kept_contents; /* For a scan of a twin, or NULL: see memory_keep(). */
} Mapping;

/* See twin.h. */
typedef struct {
  bool is_read; /* The process runs on. */
  void *memory; /* What is kept of the mappings. */
  size_t bytes;
  Stash threads, epoll_words;
} Twin;

typedef enum {
  AREA_EMPTY,   /* No block lies in it. */
  AREA_UNKNOWN, /* Blocks may lie anywhere in it. */
  AREA_HEAP,    /* Chunks, one after another. */
  AREA_BLOCK,   /* One block, up to the end of its own mapping. */
} AreaKind;

typedef struct {
  AddressRange range;
  AreaKind kind;
  /* Of a heap. `starts` has a bit for every 16 bytes, set at each block and at the end. `cells` has
   * for every CELL_BYTES the number, from 1, of the first large chunk that reaches into them. */
  uint64_t *starts;
  uint32_t *cells;
  uint64_t *unused; /* Like `starts`, for chunks that are no block. NULL unless they are listed. */
} Area;

typedef struct {
  AddressRange range; /* From its block to the next. */
  bool is_free;
} HeapChunk;

/* See atlas.h. Both lists are sorted, and without overlaps. */
typedef struct {
  Area *areas;
  HeapChunk *large;
  size_t area_count, large_count;
  bool complete; /* No block lies outside the areas. */
  bool has_gaps; /* Some heap could not be walked to its end. */
  void *memory;
  size_t bytes;
} Atlas;

/* See python.h. */
enum { KNOWN_WORDS = 1021 };

typedef struct {
  uint64_t address, value;
} KnownWord;

typedef struct {
  uint64_t head, type;
  uint32_t references;
  uint32_t spare_slots; /* These two hold if it is a list, or code. */
  uint64_t first_spare;
} TrackedObject;

typedef struct Vtables Vtables;

/* It starts as untouched zeros. Small things come first, so that a small scan touches few pages. */
struct Scanner {
  const ScanRequest *request;
  ScanOutcome outcome;
  uint32_t doubts;      /* ScanDoubts */
  bool frozen;          /* No thread of the process can run. */
  bool uses_stripes;    /* `touched` stands in for pagemap. */
  bool block_is_moving; /* A thread is inside realloc. */
  bool changes_only;    /* See inheritance.h. */
  Atlas atlas;
  Twin twin;
  uint64_t start_time;
  int living_tid;   /* Of a thread whose directory in /proc shows memory and descriptors. */
  Vtables *vtables; /* See vtables.h. May be NULL. */
  int pagemap_fd, memory_fd, pipe_fds[2];
  char memory_directory[PROC_PATH_BYTES]; /* Where /proc shows the process's memory. */

  uint64_t stream_offset;
  size_t chunk_bytes;
  unsigned left_to_store; /* See chunk_pack_if_worthwhile(). */
  uint64_t blank_bytes;   /* Of the mapping that is being swept. */
  uint32_t mapping_count, target_count, touched_count, own_count;
  AddressRange lanes[POINTER_LANES]; /* Together they cover all targets, and little else. */
  AddressRange own[MAX_OWN_REGIONS + 1];

  char text[PROC_BUFFER_BYTES];
  char mapping_name[PROC_BUFFER_BYTES];
  uint64_t registers[REGISTER_FILE_BYTES / sizeof(uint64_t)];
  uint8_t page_states[PAGE_BATCH];
  uint64_t page_entries[PAGE_BATCH];
  _Alignas(SCAN_PAGE_BYTES) uint64_t piece[PIECE_BYTES / sizeof(uint64_t)];
  uint8_t encoded[PIECE_BYTES + PACKED_SLACK];
  uint8_t chunk[WRITTEN_CHUNK_BYTES];
  uint8_t packed[CHUNK_BOUND(WRITTEN_CHUNK_BYTES)];
  KnownWord known_words[KNOWN_WORDS];
  TrackedObject tracked[PIECE_BYTES / (2 * sizeof(uint64_t))];
  Pause pause;
  Mapping mappings[MAX_MAPPINGS];
  AddressRange targets[MAX_MAPPINGS];
  AddressRange touched[MAX_MAPPINGS];
  _Alignas(SCAN_PAGE_BYTES) uint8_t spare_stack[SPARE_STACK_BYTES];
};

static inline bool mapping_is_swept(const Mapping *mapping) {
  return mapping->written && mapping->occupied &&
         !(mapping->flags & (MAPPING_DEVICE | MAPPING_BUFFERS));
}

/* Whether a pass over a mapping can end, having met that many bytes of its pages. Only a large one
 * is worth ending early. */
static inline bool mapping_is_exhausted(const Mapping *mapping, uint64_t met_bytes) {
  return mapping->end - mapping->start > UINT64_C(1) << 30 && met_bytes == mapping->occupied;
}

static inline bool scan_lists_chunks(const Scanner *scan) {
  return scan->request->head->process_flags & PROCESS_ALREADY_RUNNING;
}

static inline uint64_t scan_now(void) { return clock_ns_by_call(CLOCK_BOOTTIME); }

/* The place of the first element that ends above `address`. Each begins with its AddressRange. */
static inline size_t first_above(const void *elements, size_t count, size_t bytes,
                                 uint64_t address) {
  size_t low = 0;
  for (; count > 1; count -= count / 2) {
    const AddressRange *range =
        (const void *)((const char *)elements + (low + count / 2 - 1) * bytes);
    low += range->end <= address ? count / 2 : 0;
  }
  const AddressRange *last = (const void *)((const char *)elements + low * bytes);
  return low + (count && last->end <= address);
}

#endif
