/* All that a scan says but its pointers: mappings, residency, stacks and threads. */
#ifndef HEAPLEDGER_READ_SCAN_LAYOUT_H
#define HEAPLEDGER_READ_SCAN_LAYOUT_H

#include "base/address_ranges.h"
#include "common/format/scan.h"
#include "read/image.h"
#include "read/scan_objects.h"

typedef struct {
  AddressRange range;
  uint32_t flags; /* MappingFlags */
  uint64_t file_offset;
  uint64_t resident_bytes, anonymous_bytes, swapped_bytes, huge_bytes, lazily_freed_bytes;
  char *name; /* A path, "[heap]", "[stack]" and the like, or "". */
} ScanMapping;

typedef struct {
  AddressRange range;
  PageState state; /* PAGE_RESIDENT or PAGE_SWAPPED. */
} PageRun;

typedef struct {
  uint32_t tid;
  char *name;
  ThreadView view;
  uint64_t lowest_live, thread_pointer; /* 0 if not known. */
  uint64_t stack_start; /* From here to `lowest_live` are frames that have returned. Or 0. */
  GArray *registers;    /* uint64_t: the pointers among them. */
  uint64_t sleeps;      /* How often it has gone to sleep. */
} ScanThread;

/* The main stack, or one that glibc made, with the thread's descriptor and TLS at its top. */
typedef struct {
  AddressRange range;
  uint64_t descriptor; /* 0 on the main stack. */
  StackUse use;
  uint32_t tid;             /* 0 if it has no thread. */
  bool has_exited;          /* Its thread ran to its end, and was not left behind by a fork. */
  const ScanThread *thread; /* The one that was seen running on it, or NULL. */
} ScanStack;

/* The arrays of ranges are sorted, without overlaps: see base/address_ranges.h. */
typedef struct {
  GArray *mappings;    /* ScanMapping */
  GArray *pages;       /* PageRun, for the mappings that are written to or shared and writable. */
  GArray *own_regions; /* AddressRange: the recorder's. So are mappings with MAPPING_BUFFERS. */
  GArray *stacks;      /* ScanStack */
  GArray *dead_frames; /* AddressRange: of threads with a `stack_start`, wherever that lies. */
  GArray *arena_heaps; /* AddressRange: what glibc's arenas have mapped, beside "[heap]". */
  GArray *targets;     /* AddressRange: only pointers into these are stored. */
  GArray *inherited; /* AddressRange: a forked child had not changed them, so they were not read. */
  GArray *unread;    /* AddressRange */
  GArray *threads;   /* ScanThread */
  GArray *epoll_pointers; /* uint64_t */
  GArray *streams;        /* uint64_t: the open FILEs. Some may be repeated. */
  GArray *thread_vectors; /* uint64_t: addresses in the blocks that lead to dynamic TLS. */
  AddressRange
      main_heap; /* The main arena has no more of "[heap]" than this. Empty if not known. */
  ScanObjects objects;
  uint64_t unfound_bytes; /* Of the main arena. */
  uint32_t arena_count;
  uint32_t doubts; /* ScanDoubts */
  Hindrance hindrance;
  bool unknown_stacks, unknown_heaps; /* Some of glibc's may pass for plain mappings. */
  uint64_t bytes_read, nanoseconds;
} ScanLayout;

/* NULL if the scan is not whole. */
ScanLayout *scan_layout_read(const Image *image, const ScanInfo *info);
void scan_layout_free(ScanLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanLayout, scan_layout_free)

/* How many bytes of `range` lie on pages in `state`, which is PAGE_RESIDENT or PAGE_SWAPPED. */
uint64_t scan_bytes_in_state(const ScanLayout *layout, AddressRange range, PageState state);

#endif
