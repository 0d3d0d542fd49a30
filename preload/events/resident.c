#include "events/resident.h"

#include "common/os/arithmetic.h"
#include "common/os/clock.h"
#include "common/os/sys.h"
#include "file/descriptors.h"
#include "stream/put.h"

/* A sample takes up to 50 microseconds. They are closest at first, so that a short run has some. */
enum { SHORTEST_GAP_NS = 3 * NS_PER_MS, USUAL_GAP_NS = 10 * NS_PER_MS };
enum { LONGEST_GAP_NS = 50 * NS_PER_MS, FIRST_SAMPLES = 16, SAMPLES_PER_RUN = 1000 };

static uint64_t started_ns;
static _Atomic uint64_t due_ns;
static _Atomic uint64_t last_figures;

void resident_start(uint64_t start_ns) {
  started_ns = start_ns;
  due_ns = last_figures = 0;
}

static void read_figures(void *result) {
  static char status[4 * SMALLEST_PAGE_BYTES]; /* Guarded by the file lock. */
  int fd = descriptor_begin(FILE_STATUS, NULL);
  sys_read_text(fd, status, sizeof status);
  *(Resident *)result = status_resident(status);
  descriptor_end(FILE_STATUS, fd);
}

static Resident read_status(void) {
  Resident now = {0};
  descriptors_run(FILE_STATUS, read_figures, &now);
  return now;
}

Resident resident_read(void) {
  Resident now = read_status();
  if (now.resident) return now;
  descriptor_drop(FILE_STATUS); /* It was that of a thread that has exited. */
  return read_status();
}

bool resident_put(Stream *stream, Resident now) {
  uint64_t figures =
      now.resident + now.peak * SMALLEST_PAGE_BYTES + now.swapped / SMALLEST_PAGE_BYTES;
  if (!now.resident || atomic_exchange(&last_figures, figures) == figures) return true;
  return stream_put(stream, RECORD_RSS, RESIDENT_FIELDS(now));
}

static uint64_t gap_after(uint64_t run_ns) {
  if (run_ns / FIRST_SAMPLES < USUAL_GAP_NS) return larger(run_ns / FIRST_SAMPLES, SHORTEST_GAP_NS);
  return smaller(larger(run_ns / SAMPLES_PER_RUN, USUAL_GAP_NS), LONGEST_GAP_NS);
}

bool resident_sample_if_due(Stream *stream) {
  uint64_t due = atomic_load_explicit(&due_ns, memory_order_relaxed);
  if (stream->time_ns < due) return true;
  uint64_t gap = gap_after(stream->time_ns - started_ns);
  if (!atomic_compare_exchange_strong(&due_ns, &due, stream->time_ns + gap)) return true;
  return resident_put(stream, resident_read());
}
