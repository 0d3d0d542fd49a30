#include "attach/refusal.h"

#include "base/proc_text.h"
#include "common/finish/visit.h"
#include "common/pause/filters.h"

#include <errno.h>

#define TRY_SNAPSHOT "`heapledger snapshot` needs nothing of it"
#define HAS_ENDED "it has ended, or executed another program"

static G_GNUC_PRINTF(1, 2) const char *reason(const char *format, ...) {
  static char text[CONTROL_TROUBLE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  g_vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return text;
}

const char *refusal_of_program(const Anatomy *anatomy) {
  if (!anatomy->libc || !anatomy->loader)
    return "it is linked statically, or for another CPU or C library, so it cannot load the "
           "recorder. " TRY_SNAPSHOT;
  if (anatomy->allocator && anatomy->allocator->is_program)
    return "its malloc is built into it, and can only be diverted at its start. Start it with "
           "`heapledger record`; " TRY_SNAPSHOT;
  if (anatomy_function(anatomy, anatomy->allocator, "__sanitizer_get_heap_size").start)
    return "it is built with a sanitizer, whose malloc has to see every call itself";
  return NULL;
}

/* A line is `0::PATH` in cgroup v2, and `N:freezer:PATH` in v1. */
static bool is_frozen(const Anatomy *anatomy) {
  static const struct {
    const char *mark, *root, *file, *word;
  } places[] = {{"0::", "/sys/fs/cgroup", "cgroup.events", "frozen 1"},
                {"0::", "/sys/fs/cgroup/unified", "cgroup.events", "frozen 1"},
                {":freezer:", "/sys/fs/cgroup/freezer", "freezer.state", "FR"}};
  g_autofree char *groups = proc_text(anatomy->thread, "cgroup", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
    const char *path = strstr(groups, places[i].mark);
    if (!path) continue;
    path += strlen(places[i].mark);
    g_autofree char *group =
        g_strdup_printf("%s%.*s", places[i].root, (int)strcspn(path, "\n"), path);
    g_autofree char *state = proc_text(group, places[i].file, NULL);
    if (strstr(state, places[i].word)) return true;
  }
  return false;
}

#define IS_FROZEN "its cgroup is frozen. Thaw it first, as with `docker unpause`"
#define IS_STOPPED "it is stopped by job control. Send it SIGCONT first"

const char *refusal_of_state(const Anatomy *anatomy) {
  g_autofree char *status = proc_text(anatomy->thread, "status", NULL);
  if (strstr(status, "\nState:\tT")) return IS_STOPPED;
  return is_frozen(anatomy) ? IS_FROZEN : NULL;
}

static const char *refusal_of_thread(const Thread *thread) {
  if (thread->hindrance == HINDRANCE_DEBUGGER)
    return reason("process %d is tracing it, as a debugger or strace does. End that first",
                  thread->tracer);
  if (thread->hindrance == HINDRANCE_NO_PTRACE)
    return "not allowed to trace it. Try again as root, or with CAP_SYS_PTRACE";
  return thread->job_stopped ? IS_STOPPED : NULL;
}

static bool may_punish(const void *thread, const int *numbers, size_t count) {
  return filters_judge(thread, numbers, count) != FILTERS_ALLOW;
}

/* Any thread may come to record, so all of their filters count. */
static const char *refusal_of_filters(const Thread *thread, bool hands_directory,
                                      SandboxBans *bans) {
  static const int visiting[] = {VISITING_CALLS};
  static const int handing[] = {HANDING_CALLS};
  FilterVerdict verdict = filters_judge(thread, visiting, G_N_ELEMENTS(visiting));
  if (verdict == FILTERS_UNREADABLE)
    return "it has a seccomp filter, which might kill it for the recorder's system calls. Only "
           "root outside any container can read the filter to find out; " TRY_SNAPSHOT;
  *bans |= bans_of_filter(may_punish, thread);
  if (verdict == FILTERS_PUNISH || *bans & SANDBOX_NO_RECORDING ||
      (hands_directory && may_punish(thread, handing, G_N_ELEMENTS(handing))))
    return "its seccomp filter would kill it for the recorder's system calls. Start it with the "
           "filter off; " TRY_SNAPSHOT;
  return NULL;
}

/* A filter can be read only while its thread is stopped. Threads with as many have the same. */
static bool has_stopped_peer(Pause *pause, const Thread *thread) {
  for (const Thread *peer = pause->threads; peer < threads_end(pause); peer++)
    if (peer->hold == HOLD_STOPPED && peer->seccomp_mode == thread->seccomp_mode &&
        peer->seccomp_filters == thread->seccomp_filters)
      return true;
  return false;
}

const char *refusal_of_pause(Pause *pause, bool hands_directory, SandboxBans *bans) {
  if (pause->status == PAUSE_UNREADABLE) return HAS_ENDED;
  const char *why = NULL;
  for (const Thread *thread = pause->threads; !why && thread < threads_end(pause); thread++)
    if (thread->hold != HOLD_GONE) why = refusal_of_thread(thread);
  for (const Thread *thread = pause->threads; !why && thread < threads_end(pause); thread++) {
    bool is_known = thread->hold != HOLD_STOPPED && has_stopped_peer(pause, thread);
    if (thread->hold != HOLD_GONE && !is_known)
      why = refusal_of_filters(thread, hands_directory, bans);
  }
  return why;
}

const char *refusal_of_errand(long error) {
  switch (-error) {
  case ESRCH: return HAS_ENDED;
  case ETIMEDOUT: return IS_FROZEN;
  case ENOTSUP: return "it uses a shadow stack, or its C library is not understood. " TRY_SNAPSHOT;
  case EACCES:
  case EPERM: return "a security policy forbids it to map new code. " TRY_SNAPSHOT;
  default: return reason("it cannot map memory: %s", g_strerror((int)-error));
  }
}
