/* Writes recordings by hand, for tests that need exact events, times or damage.
 *
 *   Trace *trace = trace_begin((TraceHeader){.pid = 10});
 *   trace_stack(trace, STACK(1, 2));
 *   trace_allocate(trace, 0x1000, 64);
 *   trace_end(trace);
 *
 * Files go into RECORDING, in the test's scratch directory. Events happen in the order of the
 * calls, whichever thread they are on. */
#ifndef HEAPLEDGER_TESTS_TRACE_BUILDER_H
#define HEAPLEDGER_TESTS_TRACE_BUILDER_H

#include "common/format/records.h"
#include "harness/harness.h"

typedef struct Trace Trace;

typedef struct {
  uint32_t pid;             /* Also the image's id, and its start in ns. */
  const Trace *forked_from; /* At the point that it has reached. */
  uint64_t sample_interval;
  uint64_t page_bytes; /* By default 4096. */
  uint32_t flags;      /* More ProcessFlags. */
  const char *command; /* Its one argument, as it is. By default "up". */
  size_t chunk_bytes;  /* A stream is flushed when it holds this much. 0 is as the recorder does. */
} TraceHeader;

/* Frames are in one module, which does not exist. Frame N, below this, is at offset N. */
enum { TRACE_FRAMES = 256 };

Trace *trace_begin(TraceHeader header);

/* What follows is on thread `number`, from 0, which is named "thread-NUMBER". */
void trace_thread(Trace *trace, unsigned number);

/* Sets the thread's stack: frame numbers, outermost first. */
void trace_stack(Trace *trace, const uint32_t *frames, size_t depth);
#define STACK(...)                                                                                 \
  (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

void trace_allocate(Trace *trace, uint64_t address, uint64_t size);
void trace_free(Trace *trace, uint64_t address);
void trace_time(Trace *trace, uint64_t ns);
void trace_mark(Trace *trace, const char *name);

/* Any general record, among the definitions or the events as its type demands. */
void trace_record(Trace *trace, RecordType type, const Field *fields, size_t count);

/* A scan at this point, whose records after RECORD_SCAN are given. A trace may have one. */
void trace_scan(Trace *trace, const uint8_t *records, size_t bytes);

/* Writes the file with a clean end, frees the trace, and returns the file's path. */
const char *trace_end(Trace *trace);

#endif
