#include "common/scan/scanner.h"

#include "common/os/sys.h"
#include "common/pause/threads.h"
#include "common/scan/arenas.h"
#include "common/scan/atlas.h"
#include "common/scan/chunks.h"
#include "common/scan/epoll.h"
#include "common/scan/freeze.h"
#include "common/scan/inheritance.h"
#include "common/scan/mappings.h"
#include "common/scan/memory.h"
#include "common/scan/output.h"
#include "common/scan/python.h"
#include "common/scan/stacks.h"
#include "common/scan/streams.h"
#include "common/scan/sweep.h"
#include "common/scan/threads.h"
#include "common/scan/twin.h"
#include "common/scan/vtables.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

Scanner *scanner_create(void) {
  Scanner *scan = sys_map_anonymous(sizeof *scan);
  if (scan) sys(madvise, scan, sizeof *scan, MADV_NOHUGEPAGE);
  return scan;
}

void scanner_destroy(Scanner *scan) { sys(munmap, scan, sizeof *scan); }

void *scanner_spare_stack(Scanner *scan) { return scan->spare_stack + sizeof scan->spare_stack; }

/* Also notes whether a block is moving. */
static Cut current_cut(Scanner *scan) {
  const ScanRequest *request = scan->request;
  Cut cut = request->earlier_events;
  for (uint32_t stream = request->head->streams; stream-- > STREAM_FIRST_EVENTS;) {
    const Buffer *buffer = request->buffer_of(request->context, stream);
    if (!buffer) continue;
    cut_include(&cut, (Cut){buffer->key, stream, buffer->published});
    scan->block_is_moving |= buffer->moving != 0;
  }
  return cut;
}

static void begin_stream(Scanner *scan) {
  const ScanRequest *request = scan->request;
  Cut cut = current_cut(scan);
  scan->outcome.stream = STREAM_FIRST_SCAN + request->head->scans++;
  scan_emit(scan, RECORD_SCAN,
            FIELDS(NUMBER(cut.key), NUMBER(cut.stream), NUMBER(cut.offset),
                   NUMBER(clock_ns(CLOCK_BOOTTIME)), NUMBER(request->trigger)));
}

static void add_own_region(Scanner *scan, uint64_t start, uint64_t bytes) {
  scan->own[scan->own_count++] = (AddressRange){start, start + bytes};
  scan_emit(scan, SCAN_RECORD_OWN_REGION, FIELDS(NUMBER(start), NUMBER(bytes)));
}

static void list_own_regions(Scanner *scan) {
  const BuffersHead *head = scan->request->head;
  size_t count = smaller(head->own_region_count, MAX_OWN_REGIONS);
  for (size_t i = 0; i < count; i++)
    add_own_region(scan, head->own_regions[i].start, head->own_regions[i].bytes);
  if (scan->request->caller) add_own_region(scan, (uint64_t)scan, sizeof *scan);
}

/* Once the main thread has ended, the process's own directory shows no memory or descriptors. */
static int living_tid(Scanner *scan) {
  const Thread *thread = scan->pause.threads;
  while (thread->hold == HOLD_GONE && thread + 1 < threads_end(&scan->pause)) thread++;
  return thread->tid;
}

static void choose_memory_directory(Scanner *scan) {
  scan->living_tid = living_tid(scan);
  if (scan->request->caller)
    stpcpy(scan->memory_directory, "/proc/thread-self/");
  else
    task_directory(&scan->pause, scan->living_tid, scan->memory_directory);
}

/* A reader must find the start of the scan before any later event. */
static void let_process_run(Scanner *scan) {
  scan_flush(scan);
  thaw(scan);
}

static int emit_everything(Scanner *scan) {
  Lines smaps;
  int error = lines_open(&smaps, scan->text, scan->memory_directory, "smaps");
  if (error) return error;
  begin_stream(scan);
  mappings_read(scan, &smaps);
  lines_close(&smaps);
  if (scan->target_count == 0) return -ESRCH;

  memory_prepare(scan);
  list_own_regions(scan);
  inheritance_decide(scan);
  if (twin_take_over(scan)) let_process_run(scan);
  python_begin(scan);
  atlas_make(scan);
  vtables_prepare(scan);
  for (uint32_t i = 0; i < scan->mapping_count; i++) sweep_mapping(scan, &scan->mappings[i]);
  epoll_sets_emit(scan);
  threads_emit(scan);
  stacks_emit(scan);
  streams_emit(scan);
  python_emit_globals(scan);
  arenas_emit(scan);
  if (scan_lists_chunks(scan)) chunks_emit(scan);
  return 0;
}

static void scan_frozen(Scanner *scan) {
  choose_memory_directory(scan);
  int error = memory_open(scan);
  if (!error) error = emit_everything(scan);
  vtables_release(scan);
  atlas_release(scan);
  twin_release(scan);
  memory_close(scan);
  if (error) scan->outcome = (ScanOutcome){.status = SCAN_UNREADABLE, .error = -error};
}

ScanOutcome scanner_run(Scanner *scan, const ScanRequest *request) {
  memset(scan, 0, offsetof(Scanner, own));
  scan->request = request;
  ScanOutcome *outcome = &scan->outcome;
  scan->start_time = scan_now();
  freeze(scan);
  if (!scan_failed(scan)) scan_frozen(scan);
  (scan->twin.is_read ? twin_confirm : thaw)(scan);

  outcome->nanoseconds = scan_now() - scan->start_time;
  scan_emit(scan, SCAN_RECORD_END,
            FIELDS(NUMBER(scan->doubts), NUMBER(outcome->hindrance), NUMBER(outcome->bytes_read),
                   NUMBER(outcome->nanoseconds), NUMBER(outcome->pause_ns)));
  scan_flush(scan);
  return *outcome;
}
