/* The ledger goes by the page size in the recording, whatever this machine's is. */
#include "common/format/scan.h"
#include "harness/harness.h"
#include "harness/trace_builder.h"

enum {
  HEAP = 64 << 20,
  HEAP_BYTES = 16 << 20,
  STRIDE = 256 << 10,
  SURVIVORS = HEAP_BYTES / STRIDE
};
enum { CHUNK_BYTES = 1024, REQUEST_BYTES = CHUNK_BYTES - 8, FIRST_BLOCK = HEAP + 16 };

static const uint64_t PAGE_SIZES[] = {4 << 10, 16 << 10, 64 << 10};

/* It fills the heap, and keeps one block in each stride. None of them reaches over a page. */
static Trace *thin_out_heap(uint64_t page_bytes, uint32_t flags) {
  Trace *trace = trace_begin((TraceHeader){.pid = 10, .page_bytes = page_bytes, .flags = flags});
  trace_stack(trace, STACK(1));
  for (uint64_t at = 0; at + CHUNK_BYTES < HEAP_BYTES; at += CHUNK_BYTES)
    trace_allocate(trace, FIRST_BLOCK + at, REQUEST_BYTES);
  for (uint64_t at = 0; at + CHUNK_BYTES < HEAP_BYTES; at += CHUNK_BYTES)
    if (at % STRIDE != STRIDE - 3 * CHUNK_BYTES) trace_free(trace, FIRST_BLOCK + at);
  return trace;
}

static void scan_all_resident(Trace *trace) {
  uint8_t runs[16];
  uint8_t *runs_end =
      put_varint(runs, HEAP_BYTES / SCAN_PAGE_BYTES << PAGE_STATE_BITS | PAGE_RESIDENT);
  uint8_t records[256];
  uint8_t *end = put_record(records, (RecordType)SCAN_RECORD_MAPPING,
                            FIELDS(NUMBER(HEAP), NUMBER(HEAP_BYTES), NUMBER(MAPPING_WRITABLE),
                                   NUMBER(0), NUMBER(HEAP_BYTES), NUMBER(HEAP_BYTES), NUMBER(0),
                                   NUMBER(0), NUMBER(0), BYTES("", 0)));
  end = put_record(end, (RecordType)SCAN_RECORD_PAGES,
                   FIELDS(NUMBER(HEAP), BYTES(runs, (uint64_t)(runs_end - runs))));
  end = put_record(end, (RecordType)SCAN_RECORD_END, NULL, 0);
  trace_scan(trace, records, end - records);
}

static int64_t row_of(json_t *report, const char *key) {
  size_t index = 0;
  json_t *row = NULL;
  json_array_foreach(json_at(report, "ledger"), index, row) {
    if (strcmp(string_at(row, "key"), key) == 0) return integer_at(row, "bytes");
  }
  return 0;
}

static void expect_ledger(Trace *trace, int64_t page_bytes, bool measured) {
  trace_end(trace);
  json_t *report = REPORT("fragmentation", RECORDING, "--at", measured ? "snapshot:1" : "end");
  int64_t occupied = row_of(report, "live") + row_of(report, "overhead") + row_of(report, "pinned");
  cr_expect_eq(json_is_true(json_at(report, "measured")), measured);
  cr_expect_eq(row_of(report, "live"), SURVIVORS * REQUEST_BYTES);
  cr_expect_eq(occupied, SURVIVORS * page_bytes, "%ld on pages of %ld", occupied, page_bytes);
  cr_expect_eq(row_of(report, "trimmable") + row_of(report, "kept"), HEAP_BYTES - occupied);
  assert_ok(RUN("rm", "-r", RECORDING));
}

Test(page_sizes, a_survivor_pins_its_whole_page_in_a_scan) {
  for (size_t i = 0; i < G_N_ELEMENTS(PAGE_SIZES); i++) {
    Trace *trace = thin_out_heap(PAGE_SIZES[i], 0);
    scan_all_resident(trace);
    expect_ledger(trace, (int64_t)PAGE_SIZES[i], true);
  }
}

Test(page_sizes, and_in_an_estimate) {
  for (size_t i = 0; i < G_N_ELEMENTS(PAGE_SIZES); i++) {
    Trace *trace = thin_out_heap(PAGE_SIZES[i], PROCESS_GLIBC_MALLOC);
    trace_record(trace, RECORD_RSS, FIELDS(NUMBER(HEAP_BYTES)));
    expect_ledger(trace, (int64_t)PAGE_SIZES[i], false);
  }
}
