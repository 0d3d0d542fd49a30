/* The columns of `allocation`, on recordings made by hand. */
#include "common/format/scan.h"
#include "harness/query.h"
#include "harness/trace_builder.h"

#include <sys/mman.h>

enum { HEAP = 0x100000, PAGE = SCAN_PAGE_BYTES, MORE_THAN_A_WINDOW = 5000 };

static void churn(Trace *trace) {
  for (int i = 0; i < MORE_THAN_A_WINDOW; i++) {
    trace_allocate(trace, 0x10, 1);
    trace_free(trace, 0x10);
  }
}

Test(allocation_table, a_late_free_fills_in_its_row) {
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_time(trace, 1000);
  trace_record(trace, RECORD_ALIGNMENT, FIELDS(NUMBER(12)));
  trace_allocate(trace, HEAP, UINT64_C(1) << 40);
  trace_allocate(trace, 0x20, 2);
  churn(trace);
  trace_thread(trace, 1);
  trace_time(trace, UINT64_C(1) << 50);
  trace_free(trace, HEAP);
  trace_allocate(trace, 0x20, 3);
  trace_end(trace);
  EXPECT_ROWS("1048576,1099511627776,4096,1,10003,1000,1125899906842624,1,2,0",
              "SELECT address, size, alignment, start_event, end_event, start_ts, end_ts, "
              "alloc_utid, free_utid, flags FROM allocation WHERE id = 1");
  EXPECT_ROWS("2,128,1 3,0,0",
              "SELECT size, flags, end_ts NOTNULL FROM allocation WHERE address = 32");
}

Test(allocation_table, a_partial_unmap_leaves_a_remainder) {
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_record(trace, RECORD_MAP,
               FIELDS(NUMBER(HEAP), NUMBER(3 * PAGE), NUMBER(PROT_READ), NUMBER(MAPPED_FILE)));
  trace_record(trace, RECORD_UNMAP, FIELDS(NUMBER(HEAP), NUMBER(PAGE)));
  trace_end(trace);
  EXPECT_ROWS("2,12288,136,1 2,8192,12,0",
              "SELECT heap_id, size, flags, end_ts NOTNULL FROM allocation");
}

/* Three pages, of which the second is swapped out. */
static void scan_with_swap(Trace *trace) {
  enum { ONE_PAGE = 1 << PAGE_STATE_BITS };
  const uint8_t runs[] = {ONE_PAGE | PAGE_RESIDENT, ONE_PAGE | PAGE_SWAPPED,
                          ONE_PAGE | PAGE_RESIDENT};
  uint8_t records[256];
  uint8_t *end = put_record(records, (RecordType)SCAN_RECORD_MAPPING,
                            FIELDS(NUMBER(HEAP), NUMBER(3 * PAGE), NUMBER(MAPPING_WRITABLE)));
  end = put_record(end, (RecordType)SCAN_RECORD_PAGES,
                   FIELDS(NUMBER(HEAP), BYTES(runs, sizeof runs)));
  end = put_record(end, (RecordType)SCAN_RECORD_END, NULL, 0);
  trace_scan(trace, records, end - records);
}

Test(allocation_table, a_block_on_a_swapped_page_is_flagged) {
  Trace *trace = trace_begin((TraceHeader){.pid = 100});
  trace_allocate(trace, HEAP, 100);
  trace_allocate(trace, HEAP + PAGE - 16, 32);
  churn(trace);
  trace_allocate(trace, HEAP + PAGE + 64, 48);
  trace_allocate(trace, HEAP + 2 * PAGE, 200);
  scan_with_swap(trace);
  trace_allocate(trace, HEAP + PAGE + 128, 64);
  trace_end(trace);
  EXPECT_ROWS("32 48", "SELECT size FROM allocation WHERE flags & 2");
}
