/* malloc_trim() lowers RSS with no event, so RSS is sampled on both sides of it. */
#include "common/os/clock.h"
#include "events/events.h"
#include "events/owners.h"
#include "events/resident.h"
#include "host/host.h"
#include "lifecycle/start.h"

/* Some programs trim after every request, which takes far less time than a sample. */
enum { SHORTEST_GAP_NS = NS_PER_MS };

static bool samples_are_due(void) {
  static _Atomic uint64_t due_ns;
  uint64_t now = clock_ns(CLOCK_BOOTTIME);
  if (now < due_ns) return false;
  due_ns = now + SHORTEST_GAP_NS;
  return true;
}

static void sample(void) {
  Stream *stream = stream_enter();
  if (!stream) return;
  if (stream_stamp(stream)) resident_put(stream, resident_read());
  stream_leave(stream);
}

EXPORT int malloc_trim(size_t pad) {
  image_ensure_started();
  bool due = samples_are_due();
  if (due) sample();
  record_fact(RECORD_TRIM, NULL, 0);
  int released = real.malloc_trim(pad);
  if (due) sample();
  return released;
}
