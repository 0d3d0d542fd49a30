/* The kernel shows no timer of epoll_wait's, but its scheduler shows when a thread last ran. That
 * is by a clock of the thread's CPU, which stands still during interrupts and stolen time: so it
 * can only make a sleep look shorter, and can only be compared with a reading on that same CPU. */
#include "common/pause/sleep_time.h"

#include "common/os/clock.h"
#include "common/os/sys.h"
#include "common/pause/threads.h"

#include <string.h>

enum { WORD_BITS = 64, UNKNOWN_OFFSET = 1 };

/* The line is `se.exec_start : MS.NS`. Closes the file. */
static uint64_t read_last_run(Lines *lines) {
  const char *line;
  while ((line = lines_next(lines)) && !after_prefix(line, "se.exec_start")) continue;
  const char *value = line ? strchr(line, ':') : NULL;
  uint64_t time = 0;
  if (value++) time = parse_number(&value, 10) * NS_PER_MS;
  if (time && *value++ == '.') time += parse_number(&value, 10);
  lines_close(lines);
  return time;
}

static bool is_on(unsigned cpu) {
  unsigned current = MAX_CPUS;
  sys(getcpu, &current, NULL, NULL);
  return current == cpu;
}

/* Asking for our CPU time brings the scheduler's figure up to date. */
static int64_t offset_here(Pause *pause, unsigned cpu) {
  Lines lines;
  if (!is_on(cpu) || lines_open(&lines, pause->text, "/proc/thread-self/", "sched"))
    return UNKNOWN_OFFSET;
  clock_ns_by_call(CLOCK_THREAD_CPUTIME_ID);
  uint64_t reading = read_last_run(&lines);
  return reading && is_on(cpu) ? (int64_t)(pause_now() - reading) : UNKNOWN_OFFSET;
}

static int64_t measure_offset(Pause *pause, unsigned cpu) {
  uint64_t before[MAX_CPUS / WORD_BITS] = {0};
  uint64_t only[MAX_CPUS / WORD_BITS] = {0};
  only[cpu / WORD_BITS] = UINT64_C(1) << cpu % WORD_BITS;
  bool moved = pause->request.may_move && sys(sched_getaffinity, 0, sizeof before, before) > 0 &&
               sys(sched_setaffinity, 0, sizeof only, only) == 0;
  int64_t offset = moved ? offset_here(pause, cpu) : UNKNOWN_OFFSET;
  if (moved) sys(sched_setaffinity, 0, sizeof before, before);
  return offset;
}

uint64_t thread_last_ran(Pause *pause, const Thread *thread) {
  Lines lines;
  if (thread_open_file(&lines, pause, thread, "sched")) return 0;
  uint64_t reading = read_last_run(&lines);
  unsigned cpu = thread_read_stat(pause, thread).cpu;
  if (!reading || cpu >= MAX_CPUS) return 0;
  int64_t *offset = &pause->clock_offsets[cpu];
  if (!*offset) *offset = measure_offset(pause, cpu);
  return *offset == UNKNOWN_OFFSET ? 0 : reading + (uint64_t)*offset;
}
