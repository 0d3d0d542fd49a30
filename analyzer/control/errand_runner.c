#include "control/errand_runner.h"

#include "common/pause/threads.h"
#include "scan_cpu.h"

#include <string.h>

/* Any thread but the first has its descriptor at the top of its stack. */
static bool is_on_own_stack(Pause *pause, const Thread *thread) {
  uint64_t words[REGISTER_FILE_BYTES / sizeof(uint64_t)];
  ThreadRoots roots = {.words = words};
  Lines maps;
  if (!cpu_read_roots(thread->tid, &roots) || thread_open_file(&maps, pause, thread, "maps"))
    return false;
  bool is_own = false;
  for (const char *line; (line = lines_next(&maps));) {
    uint64_t start = parse_number(&line, 16);
    line++;
    uint64_t end = parse_number(&line, 16);
    if (end <= thread->stack_pointer) continue;
    bool has_descriptor = thread->tid != pause->request.pid &&
                          thread->stack_pointer < roots.thread_pointer &&
                          roots.thread_pointer < end;
    is_own = start <= thread->stack_pointer && (has_descriptor || strstr(line, " [stack]"));
    break;
  }
  lines_close(&maps);
  return is_own;
}

Thread *errand_runner_among(Pause *pause) {
  enum { MOST_LOOKS = 16 }; /* Each reads the list of mappings. */
  int looks = 0;
  for (Thread *thread = pause->threads; thread < threads_end(pause) && looks < MOST_LOOKS;
       thread++) {
    if (thread->hold != HOLD_STOPPED) continue;
    if (is_on_own_stack(pause, thread)) return thread;
    looks++;
  }
  return NULL;
}
