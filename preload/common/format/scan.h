/* The records of a scan's stream, after its RECORD_SCAN. See docs/format-scans.md. */
#ifndef HEAPLEDGER_FORMAT_SCAN_H
#define HEAPLEDGER_FORMAT_SCAN_H

#include "common/format/packed.h"

typedef enum {
  /* start, bytes, MappingFlags, file offset, resident bytes, anonymous bytes, swapped bytes, bytes
   * in transparent huge pages, lazily freed bytes, $name. In order of address, and before the rest.
   */
  SCAN_RECORD_MAPPING = RECORD_FIRST_SCAN_DETAIL,
  SCAN_RECORD_OWN_REGION, /* start, bytes: anonymous memory of the recorder or the scanner */
  /* start, end, address of glibc's thread descriptor, StackUse, tid, 1 if its thread has exited */
  SCAN_RECORD_STACK,
  SCAN_RECORD_PAGES,    /* address, $varints: a number of pages << 2 | PageState */
  SCAN_RECORD_POINTERS, /* address, $groups. In order of address. */
  SCAN_RECORD_UNREAD,   /* start, bytes: memory that has contents, which could not be read */
  /* tid, $name, ThreadView, lowest live stack address or 0, thread pointer or 0, $the pointers in
   * its registers, a u64 each, how often it has gone to sleep, where its dead frames start or 0 */
  SCAN_RECORD_THREAD,
  SCAN_RECORD_EPOLL,  /* $pointers that the kernel keeps in epoll sets, a u64 each */
  SCAN_RECORD_TARGET, /* start, bytes. If there are any, they replace those of MAPPING_TARGET. */
  /* start, bytes: unchanged since the fork, and not read. In order with SCAN_RECORD_POINTERS. */
  SCAN_RECORD_INHERITED,
  SCAN_RECORD_STREAM, /* address of an open FILE that is not in libc's data. It may be repeated. */
  /* These come only with PROCESS_ALREADY_RUNNING. In order of address with the next, the address of
   * a block, $varints for it and those after: bytes of the chunk / 16 << 1 | 1 if it is no block */
  SCAN_RECORD_CHUNKS,
  SCAN_RECORD_MAPPED_CHUNK,  /* address, usable bytes: a block with a mapping of its own */
  SCAN_RECORD_ALL_CHUNKS,    /* Those are all that glibc has. */
  SCAN_RECORD_THREAD_VECTOR, /* address within the block that leads to a thread's dynamic TLS */
  /* What glibc's own structures say. trim threshold, top pad, mmap threshold, whether the
   * thresholds are fixed, most arenas or 0, start of the main heap */
  SCAN_RECORD_MALLOC_SETTINGS = 80,
  /* address, top chunk, bytes of its heaps, threads, its own bytes. The main one is first. */
  SCAN_RECORD_ARENA,
  SCAN_RECORD_ARENA_HEAP,   /* start, usable bytes: of the last arena, from its newest heap on */
  SCAN_RECORD_THREAD_CACHE, /* tid, its arena or 0, its tcache or 0, bytes of that chunk */
  SCAN_RECORD_CACHED_CHUNK, /* address as malloc gave it, bytes of the chunk: in the last tcache */
  SCAN_RECORD_BLANK,        /* start of a mapping with huge pages, bytes of its pages of zeros */
  /* address, $three varints for each Python list or code object that has words which hold nothing:
   * how many times 16 bytes it lies beyond the last, their address / 8, and their number */
  SCAN_RECORD_PYTHON_SPARE = 88,
  /* address, $two varints for each object that Python's collector tracks: how many times 16 bytes
   * its links lie beyond the last, and its count of references or 0 if it is immortal */
  SCAN_RECORD_PYTHON_TRACKED,
  SCAN_RECORD_PYTHON_GLOBAL, /* address of the pointer to its value, $module, $name */
  /* address, $its class's mangled name, $its first functions, a u64 each, $varints: where other
   * base classes with vtables begin. They are numbered from 1, and come before their objects. */
  SCAN_RECORD_VTABLE = 91,
  SCAN_RECORD_OBJECTS, /* address, $varints: for each, the words since the last, and its vtable */
  SCAN_RECORD_UNKNOWN_STACKS = 94, /* glibc's lists of stacks were not found or not understood. */
  /* ScanDoubts, Hindrance, bytes read, ns that it took, ns of the pause. The scan is whole. */
  SCAN_RECORD_END = 95,
} ScanRecordType;

enum { MOST_VTABLE_FUNCTIONS = 16 };

typedef enum {
  MAPPING_READABLE = 1,
  MAPPING_WRITABLE = 2,
  MAPPING_EXECUTABLE = 4,
  MAPPING_SHARED = 8,
  MAPPING_FILE = 16,
  MAPPING_DEVICE = 32,  /* Never read: that could have effects. */
  MAPPING_BUFFERS = 64, /* The recorder's buffers file. */
  MAPPING_TARGET = 128, /* It could hold blocks, so pointers into it are stored. */
  MAPPING_KEYED = 256,  /* A protection key or a memory tag may forbid access. */
} MappingFlags;

/* A scan counts in pages of this size. A larger page of the kernel's is several, all in one state.
 */
enum { SCAN_PAGE_BYTES = 4096, PAGE_STATE_BITS = 2 };

typedef enum {
  PAGE_ABSENT,
  PAGE_RESIDENT,
  PAGE_SWAPPED,
  PAGE_SHARED, /* Also mapped elsewhere: resident, or else the kernel's page of zeros. */
} PageState;

typedef enum {
  STACK_IN_USE,
  STACK_IDLE,   /* Its thread has not started, or has ended. Its argument or result may matter. */
  STACK_JOINED, /* Nothing on it matters any more. */
} StackUse;

typedef enum {
  THREAD_STOPPED, /* Its registers were seen. */
  THREAD_ASLEEP,  /* It slept throughout. At most its stack pointer and arguments were seen. */
  THREAD_RUNNING, /* It ran during the scan. */
} ThreadView;

typedef enum {
  DOUBT_BUSY_THREAD = 1,    /* A thread stayed inside the allocator, maybe moving a block. */
  DOUBT_OVERFLOW = 2,       /* There were more mappings or threads than a scan holds. */
  DOUBT_UNSETTLED_HEAP = 4, /* A thread stayed inside malloc, in a call that no hook saw. */
} ScanDoubts;

/* Why some thread is not THREAD_STOPPED. */
typedef enum {
  HINDRANCE_NONE,
  HINDRANCE_NO_PTRACE, /* It is denied. */
  HINDRANCE_TRANSFER,  /* Stopping it would have cut its system call short. */
  HINDRANCE_TIMEOUT,   /* It was in an uninterruptible sleep. */
  HINDRANCE_DEBUGGER,  /* Another tracer has it. */
} Hindrance;

/* ---- Pointers -------------------------------------------------------------------------------
 *
 * A group covers 64 words: a u64 with a bit for each word that is a pointer, then a code for each.
 * A code is the distance from the last pointer in one of two lanes, so that a structure which
 * points into both the heap and the mapped area stays small. Both sides need PACKED_SLACK. */

enum {
  GROUP_WORDS = 64,
  GROUP_BYTES = GROUP_WORDS * sizeof(uint64_t),
  POINTER_LANES = 2,
  POINTER_LENGTH_BITS = 3,
  POINTER_ADDRESS_BITS = 48,
};

static inline uint8_t *put_pointer(uint64_t last[POINTER_LANES], unsigned lane, uint8_t *out,
                                   uint64_t pointer) {
  int64_t distance = (int64_t)(pointer - last[lane]);
  last[lane] = pointer;
  uint64_t zigzag = (uint64_t)distance << 1 ^ (uint64_t)(distance >> 63);
  uint64_t code = (zigzag << 1 | lane) << POINTER_LENGTH_BITS;
  unsigned extra_bytes = (unsigned)(63 - __builtin_clzll(code | 1)) / 8;
  return put_bytes(out, code | extra_bytes, extra_bytes + 1);
}

static inline uint64_t get_pointer(uint64_t last[POINTER_LANES], const uint8_t **in) {
  unsigned extra_bytes = **in & ((1 << POINTER_LENGTH_BITS) - 1);
  uint64_t code = get_bytes(in, extra_bytes + 1) >> POINTER_LENGTH_BITS;
  uint64_t zigzag = code >> 1;
  return last[code & 1] += (zigzag >> 1) ^ -(zigzag & 1);
}

#endif
