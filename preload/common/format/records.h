/* The general records: everything but the packed events. See docs/format.md.
 *
 * A general record is TAG_GENERAL, its type and its payload's length as varints, and the payload.
 * The comments list each payload's fields. A field is a varint, or with $ a varint length and that
 * many bytes. Readers skip unknown types and extra fields, and take a missing field as 0 or "". */
#ifndef HEAPLEDGER_FORMAT_RECORDS_H
#define HEAPLEDGER_FORMAT_RECORDS_H

#include <stddef.h>
#include <stdint.h>

enum { TAG_GENERAL = 0x00, MAX_STACK_FRAMES = 1024 };

typedef enum {
  /* In the first frame. image id, pid, parent pid, start (ns on CLOCK_BOOTTIME), start (ns since
   * 1970), page size, ProcessFlags, mean bytes between samples or 0, id of the image that it was
   * forked from or 0, Cut in that image (key, stream, offset), $executable, $arguments (each ends
   * with NUL), $path of the module that serves malloc, Obstacle, tid of the thread that forked it
   * or 0 if that had no event */
  RECORD_PROCESS = 1,
  /* In STREAM_END. EndReason, exit status or StopCause, errno, time, Cut (key, stream, offset),
   * peak resident bytes, $program given to exec, its Obstacle, untraced children, their errno,
   * $the u64 addresses of the blocks that threads were resizing */
  RECORD_END = 2,

  /* In STREAM_DEFINITIONS. Modules and frames are numbered in order of appearance. */
  RECORD_MODULE = 8,        /* load bias, start, end, $path, $build id, file size, mtime (ns) */
  RECORD_FRAME = 9,         /* module (from 1), return address less the module's load bias */
  RECORD_CATEGORY = 10,     /* code, parent's code or 0, $name */
  RECORD_HEAP = 11,         /* id (from HEAP_FIRST_DECLARED), parent or 0, category, $name */
  RECORD_SUPPRESSIONS = 12, /* $a piece of what __lsan_default_suppressions returned */
  RECORD_GAP = 13,          /* GapKind, $detail */
  RECORD_CALLEE = 61,       /* frame, the Callee that it first called */
  /* CPython. Codes and frames are numbered with those of RECORD_FRAME. */
  RECORD_PYTHON = 96,         /* minor version, $version, whether it is the program itself */
  RECORD_PYTHON_LINES = 97,   /* $a piece of the next code's table of lines, as CPython has it */
  RECORD_PYTHON_CODE = 98,    /* $function, $file, first line, $its module's name or "" */
  RECORD_PYTHON_FRAME = 99,   /* its code's frame, offset of the instruction in bytes */
  RECORD_PYTHON_RESTART = 14, /* The interpreter was started again after it had shut down. */
  /* What names generated code. Its frames are numbered with those of RECORD_FRAME. */
  RECORD_GENERATED_FRAME = 100, /* return address */
  RECORD_CODE_NAME = 101,       /* start, bytes, $name or "", whether it is an ancestor's */
  RECORD_FRAME_COVERED = 102,   /* frame that the last name covers, whether its code is as it was */
  RECORD_RUNTIME = 103,         /* RuntimeKind */

  RECORD_ALLOCATOR_DATA = 108, /* address, bytes: globals of an allocator that is built in */

  /* In event streams. "+ stack": the stream's current stack belongs to the record. */
  RECORD_THREAD = 16,         /* tid, $name: a new thread writes the stream from here on */
  RECORD_THREAD_NAME = 17,    /* tid, $name */
  RECORD_THREAD_END = 18,     /* Its thread is exiting; late events may follow. */
  RECORD_RSS = 19,            /* bytes resident, of which not anonymous, virtual, peak, swapped */
  RECORD_CATEGORY_SCOPE = 20, /* code or 0: the category of the stream's later allocations */
  RECORD_ALIGNMENT = 21,      /* log2 of the alignment asked of the next allocation */
  RECORD_MAP = 22,            /* address, bytes, protection, MapFlags + stack */
  RECORD_UNMAP = 23,          /* address, bytes */
  RECORD_SPAWN = 24,          /* child's pid or 0, $program or "" for a fork, its Obstacle */
  RECORD_POOL_ALLOCATE = 25,  /* heap, address, bytes + stack */
  RECORD_POOL_FREE = 26,      /* heap, address */
  RECORD_POOL_RESET = 27,     /* heap */
  RECORD_POOL_BACKING = 28,   /* heap, address of the block that backs it */
  RECORD_LABEL_PUSH = 29,     /* $label */
  RECORD_LABEL_POP = 30,
  RECORD_MARK = 31,        /* $name + stack */
  RECORD_COUNTER = 32,     /* $name, the bits of a double */
  RECORD_SCOPE_BEGIN = 33, /* $name + stack */
  RECORD_SCOPE_END = 34,
  RECORD_PAUSE = 35, /* Allocations are not recorded until RECORD_RESUME. Frees still are. */
  RECORD_RESUME = 36,
  RECORD_MISUSE = 37,        /* MisuseKind */
  RECORD_THREAD_NESTED = 38, /* tid: as RECORD_THREAD, for a known thread's signal handlers */
  RECORD_TRIM = 39,          /* The program is about to call malloc_trim(). */
  RECORD_USABLE_SIZE = 40,   /* It has called malloc_usable_size() or pvalloc(). */
  RECORD_STACK_TAKE = 41,    /* address, bytes or 0 + stack: a joinable thread was created */
  RECORD_STACK_RETURN = 42,  /* address: that thread was joined or detached */
  RECORD_UNMAP_SEGMENT = 43, /* address, as given to shmdt() */
  RECORD_INTENT = 44,        /* IntentKind, address, bytes */

  /* The first record of a scan's stream. Cut (key, stream, offset), time, ScanTrigger */
  RECORD_SCAN = 64,
  RECORD_FIRST_SCAN_DETAIL = 65, /* 65 to 95: see scan.h */
} RecordType;

/* Frames that have no RECORD_FRAME. Each can only be the outermost of a stack. */
enum {
  FRAME_CUT = 0,          /* The stack goes on, but was not followed further. */
  FRAME_UNKNOWN_CODE = 1, /* A return address outside every module, as in generated code. */
  FRAME_FIRST_DEFINED = 2,
};

enum {
  HEAP_MALLOC = 1,
  HEAP_MMAP = 2,
  HEAP_STACKS = 3,
  HEAP_PYMALLOC = 4,
  HEAP_FIRST_DECLARED = 16
};

typedef enum {
  PROCESS_FREE_STACKS = 1,
  PROCESS_NO_EXIT_SCAN = 2,
  PROCESS_GLIBC_MALLOC = 4,
  PROCESS_PRIVATE_BUFFERS = 8,  /* There is no buffers file, so a sudden end loses events. */
  PROCESS_PARENT_TRACED = 16,   /* When it began, its directory held a trace of its parent's pid. */
  PROCESS_ALREADY_RUNNING = 32, /* It had a heap before the recording began. */
  PROCESS_TWO_ALLOCATORS = 512, /* The C library's malloc may be in use beside another. */
  PROCESS_ONLY_SCANNED = 1024,  /* It has no recorder. Its trace was written from outside. */
} ProcessFlags;

/* Why a program's allocations cannot be recorded. */
typedef enum {
  OBSTACLE_NONE,
  OBSTACLE_STATIC,
  OBSTACLE_PRIVILEGED, /* setuid, setgid or file capabilities */
  OBSTACLE_FOREIGN,    /* 32-bit, or for another CPU or C library */
  OBSTACLE_SANITIZER,
  OBSTACLE_OWN_MALLOC,
} Obstacle;

typedef enum {
  END_EXIT = 1,
  END_EXEC,
  END_STOPPED,
  END_UNTRACED,
  END_DETACHED,
  END_SCANNED
} EndReason;

typedef enum {
  STOP_IO_ERROR = 1,
  STOP_DISK_NEARLY_FULL,
  STOP_FILE_SIZE_LIMIT,
  STOP_MAX_SIZE,
  STOP_NO_MEMORY,
  STOP_SANDBOXED,
  STOP_EMPTIED, /* Nothing can be read without the header, so there is no use in going on. */
  STOP_KEEP,
  STOP_DETACHED, /* Only in the buffers file: the trace has END_DETACHED. */
} StopCause;

/* What the recorder knows that it missed. */
typedef enum {
  GAP_DEEPBIND = 1, /* The library named in the detail calls the allocator directly. */
  GAP_NO_UNWINDER,  /* Version 1 only: some stacks hold just the allocator's caller. */
  /* With these two no call of malloc is missing. */
  GAP_UNKNOWN_PYTHON = 5, /* The detail is the version of an interpreter that cannot be read. */
  GAP_PYTHON_OBJECTS = 6, /* Its objects come from the allocator in the detail, and are not seen. */
  GAP_OWN_ALLOCATOR = 7,  /* The detail says which allocator was not diverted, and why. */
} GapKind;

typedef enum {
  MAPPED_BY_ALLOCATOR = 1, /* Made inside malloc: not the program's own. It has no stack. */
  MAPPED_FILE = 2,
  MAPPED_SHARED = 4,
  MAPPED_BREAK = 8,
  MAPPED_AGAIN = 16, /* By mremap: in all else like the range in the RECORD_UNMAP before it. */
  MAPPED_BY_GO = 32, /* By Go's runtime, for its own heap. */
  MAPPED_ARENA = 64, /* With MAPPED_BY_ALLOCATOR: an arena of pymalloc's. */
} MapFlags;

/* The allocating functions besides malloc that a program may call through a pointer. */
typedef enum {
  CALLEE_UNKNOWN,
  CALLEE_CALLOC,
  CALLEE_REALLOC,
  CALLEE_MEMALIGN,
  CALLEE_POSIX_MEMALIGN,
  CALLEE_ALIGNED_ALLOC,
  CALLEE_VALLOC,
  CALLEE_PVALLOC,
  CALLEES,
} Callee;

/* What generates code in a process. */
typedef enum { RUNTIME_UNKNOWN, RUNTIME_JVM, RUNTIME_JVM_WITHOUT_FRAMES, RUNTIME_V8 } RuntimeKind;

typedef enum { MISUSE_UNBALANCED_POP = 1, MISUSE_TOO_DEEP, MISUSE_BAD_ARGUMENT } MisuseKind;

/* What the program has told LeakSanitizer. */
typedef enum {
  INTENT_IGNORE = 1, /* The block that holds the address is no leak. */
  INTENT_DISABLE,    /* Nor is any that the thread allocates until the matching INTENT_ENABLE. */
  INTENT_ENABLE,
  INTENT_ADD_ROOTS,
  INTENT_REMOVE_ROOTS,
} IntentKind;

typedef enum {
  SCAN_AT_EXIT = 1,
  SCAN_BY_PROGRAM,
  SCAN_BY_COMMAND,
  SCAN_FINAL_CHECK,   /* By __lsan_do_leak_check(): for leaks, it stands for the scan at exit. */
  SCAN_AT_PYTHON_END, /* A Python interpreter has just begun to shut down. */
  SCAN_AT_DETACH,     /* What the process does while this is made is left unjudged. */
} ScanTrigger;

/* LEB128: seven bits a byte, low bits first. Returns the end of what it wrote. */
static inline uint8_t *put_varint(uint8_t *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
  *out++ = (uint8_t)value;
  return out;
}

/* One field of a payload: a string of `value` bytes if `bytes` is set, or else a number. */
typedef struct {
  uint64_t value;
  const void *bytes;
} Field;

#define NUMBER(number) ((Field){.value = (uint64_t)(number)})
#define BYTES(start, length) ((Field){.value = (length), .bytes = (start)})
/* Expands to the two arguments `fields, count`. */
#define FIELDS(...) (const Field[]){__VA_ARGS__}, sizeof((Field[]){__VA_ARGS__}) / sizeof(Field)

static inline size_t varint_bytes(uint64_t value) {
  return (size_t)(70 - __builtin_clzll(value | 1)) / 7;
}

static inline size_t payload_bytes(const Field *fields, size_t count) {
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++)
    bytes += varint_bytes(fields[i].value) + (fields[i].bytes ? fields[i].value : 0);
  return bytes;
}

static inline size_t record_bytes(RecordType type, const Field *fields, size_t count) {
  size_t payload = payload_bytes(fields, count);
  return 1 + varint_bytes(type) + varint_bytes(payload) + payload;
}

/* Writes record_bytes() bytes, and returns their end. */
static inline uint8_t *put_record(uint8_t *out, RecordType type, const Field *fields,
                                  size_t count) {
  *out++ = TAG_GENERAL;
  out = put_varint(put_varint(out, type), payload_bytes(fields, count));
  for (size_t i = 0; i < count; i++) {
    out = put_varint(out, fields[i].value);
    if (!fields[i].bytes) continue;
    __builtin_memcpy(out, fields[i].bytes, fields[i].value);
    out += fields[i].value;
  }
  return out;
}

#endif
