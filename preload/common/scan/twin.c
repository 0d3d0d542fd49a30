#include "common/scan/twin.h"

#include "common/pause/landmarks.h"
#include "common/scan/epoll.h"
#include "common/scan/memory.h"
#include "common/scan/output.h"
#include "common/scan/peek.h"
#include "common/scan/threads.h"

#include <string.h>
#include <sys/utsname.h>

/* A scan of less is over about as soon as a twin would have been made and reaped. */
enum { LEAST_TWIN_BYTES = 16 << 20 };

static bool is_copied(const Mapping *mapping) {
  return mapping->flags & MAPPING_SHARED || mapping->fork == FORK_OMITS;
}

static TwinCost count_cost(const Scanner *scan) {
  TwinCost cost = {0};
  for (const Mapping *next = scan->mappings; next < scan->mappings + scan->mapping_count; next++)
    if (mapping_is_swept(next))
      *(is_copied(next) ? &cost.copied_bytes : &cost.forked_bytes) += next->occupied;
  return cost;
}

/* Before, a direct read that is under way at a fork may land in the child's copy of its page. */
static bool kernel_pins_pages_for_reads(void) {
  enum { MAJOR = 6, MINOR = 6 };
  struct utsname system = {0};
  sys(uname, &system);
  const char *release = system.release;
  uint64_t major = parse_number(&release, 10);
  release += *release == '.';
  return major > MAJOR || (major == MAJOR && parse_number(&release, 10) >= MINOR);
}

static bool is_fork_harmful(const Mapping *mapping) {
  return mapping->fork == FORK_DISTURBS ||
         (mapping->fork == FORK_RACES_READS && !kernel_pins_pages_for_reads());
}

static bool twin_would_lack(const Scanner *scan, uint64_t address) {
  const Mapping *mapping = mapping_at(scan, address);
  return mapping && is_copied(mapping);
}

/* The twin must have the code and the stack of its errands. One that is seized and has not stopped
 * cannot be let go until the tracer exits. */
static TwinVerdict judge_thread(Scanner *scan, const Thread *thread) {
  if (thread->hold == HOLD_NONE || thread->hold == HOLD_GONE) return TWIN_USED;
  if (thread->hold != HOLD_STOPPED) return TWIN_NO_THREAD;
  const Landmarks *marks = &scan->pause.landmarks;
  if (!landmarks_find(&scan->pause, thread)) return TWIN_REFUSED;
  if (twin_would_lack(scan, marks->system_call) || twin_would_lack(scan, marks->sigreturn) ||
      twin_would_lack(scan, thread->stack_pointer))
    return TWIN_UNFIT_MEMORY;
  return thread->job_stopped ? TWIN_NEEDLESS : TWIN_USED;
}

static TwinVerdict judge(Scanner *scan, TwinCost cost) {
  if (!scan->request->twins || cost.forked_bytes + cost.copied_bytes < LEAST_TWIN_BYTES)
    return TWIN_NEEDLESS;
  if (cost.copied_bytes > cost.forked_bytes) return TWIN_MOSTLY_SHARED;
  for (uint32_t i = 0; i < scan->mapping_count; i++)
    if (is_fork_harmful(&scan->mappings[i])) return TWIN_UNFIT_MEMORY;
  for (const Thread *thread = scan->pause.threads; thread < threads_end(&scan->pause); thread++)
    if (judge_thread(scan, thread) != TWIN_USED) return judge_thread(scan, thread);
  return scan->request->twins->permit(scan->request->twins->context, cost);
}

static size_t kept_bytes(const Mapping *mapping) {
  uint64_t bytes = mapping->end - mapping->start;
  return mapping_is_swept(mapping) ? memory_kept_bytes(bytes, is_copied(mapping)) : 0;
}

/* Only the parts that stand for occupied pages are ever touched. */
static bool keep_memory(Scanner *scan) {
  Twin *twin = &scan->twin;
  Mapping *end = scan->mappings + scan->mapping_count;
  for (const Mapping *next = scan->mappings; next < end; next++) twin->bytes += kept_bytes(next);
  uint8_t *place = twin->memory = sys_map_anonymous(twin->bytes);
  if (!place) return false;
  sys(madvise, place, twin->bytes, MADV_NOHUGEPAGE);
  for (Mapping *next = scan->mappings; next < end; place += kept_bytes(next++))
    if (mapping_is_swept(next)) memory_keep(scan, next, place, is_copied(next));
  return true;
}

static TwinVerdict make(Scanner *scan) {
  const TwinMaker *maker = scan->request->twins;
  char directory[PROC_PATH_BYTES];
  if (!keep_memory(scan)) return TWIN_NO_ROOM;
  TwinVerdict verdict = maker->make(maker->context, &scan->pause, directory);
  if (verdict != TWIN_USED) return verdict;
  if (!threads_keep(scan) || !epoll_sets_keep(scan)) return TWIN_NO_ROOM;
  return memory_turn_to_twin(scan, directory) ? TWIN_USED : TWIN_REFUSED;
}

bool twin_take_over(Scanner *scan) {
  TwinVerdict verdict = judge(scan, count_cost(scan));
  scan->outcome.twin = verdict == TWIN_USED ? make(scan) : verdict;
  return scan->twin.is_read;
}

void twin_confirm(Scanner *scan) {
  const TwinMaker *maker = scan->request->twins;
  if (!scan_failed(scan) && !maker->is_whole(maker->context)) scan->outcome.status = SCAN_TWIN_LOST;
}

void twin_release(Scanner *scan) {
  Twin *twin = &scan->twin;
  if (twin->memory) sys(munmap, twin->memory, twin->bytes);
  stash_release(&twin->threads);
  stash_release(&twin->epoll_words);
}
