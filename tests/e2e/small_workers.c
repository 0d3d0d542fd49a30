/* Gaps that are small beside the largest process count if they add up. */
#include "harness/trace_builder.h"

#include "base/units.h"

enum { MASTER_BYTES = 200 << 20, HEAP = 64 << 20, HEAP_BYTES = 16 << 20, CHUNK_BYTES = 1024 };

static void write_master(void) {
  Trace *trace = trace_begin((TraceHeader){.pid = 10, .flags = PROCESS_GLIBC_MALLOC});
  trace_allocate(trace, HEAP, 1);
  trace_record(trace, RECORD_RSS, FIELDS(NUMBER(MASTER_BYTES), NUMBER(MASTER_BYTES)));
  trace_end(trace);
}

/* A trace starts at its pid, in ns. For `lifetime`, it has nothing but the top of its heap. */
static void write_worker(uint32_t pid, uint64_t lifetime) {
  Trace *trace = trace_begin((TraceHeader){.pid = pid, .flags = PROCESS_GLIBC_MALLOC});
  trace_time(trace, pid);
  trace_stack(trace, STACK(1));
  for (uint64_t at = 0; at < HEAP_BYTES; at += CHUNK_BYTES)
    trace_allocate(trace, HEAP + 16 + at, CHUNK_BYTES - 8);
  for (uint64_t at = 0; at + CHUNK_BYTES < HEAP_BYTES; at += CHUNK_BYTES)
    trace_free(trace, HEAP + 16 + at);
  trace_record(trace, RECORD_RSS, FIELDS(NUMBER(HEAP_BYTES)));
  trace_time(trace, pid + lifetime);
  trace_end(trace);
}

static const char *status(void) { return string_at(REPORT("fragmentation", RECORDING), "status"); }

TestSuite(small_workers, .init = write_master);

Test(small_workers, waste_memory_together) {
  write_worker(11, 2 * NS_PER_SECOND);
  cr_expect_str_eq(status(), "clear");
  write_worker(12, 2 * NS_PER_SECOND);
  cr_expect_str_eq(status(), "trouble");
}

Test(small_workers, but_not_one_after_another) {
  write_worker(11, NS_PER_SECOND);
  write_worker(2 * NS_PER_SECOND, NS_PER_SECOND);
  cr_expect_str_eq(status(), "clear");
}
