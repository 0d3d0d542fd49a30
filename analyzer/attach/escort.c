#include "attach/escort.h"

#include "attach/refusal.h"
#include "common/pause/loan.h"
#include "common/pause/pause.h"
#include "common/pause/threads.h"
#include "control/target.h"
#include "control/tracer.h"

#include <sys/socket.h>
#include <unistd.h>

/* Newer than the headers of some systems that we build on. They are the same on every CPU. */
enum { NUMBER_OF_PIDFD_OPEN = 434, NUMBER_OF_PIDFD_GETFD = 438 };

enum { QUIET_PATIENCE_US = 2 * G_USEC_PER_SEC, THREAD_PATIENCE_US = 10 * G_USEC_PER_SEC };
enum { VISIT_PATIENCE_US = 30 * G_USEC_PER_SEC, SETTLING_US = 20 * 1000 };
enum { LOOK_US = 100, BREATH_US = 500, LONGEST_HOLD_US = G_USEC_PER_SEC };

/* ---- Letting threads run --------------------------------------------------------------------- */

static Standing *standing_at(const Escort *escort, const Thread *thread) {
  return &g_array_index(escort->standings, Standing, thread - escort->pause->threads);
}

typedef enum { RESTLESS_THREADS, ALL_THREADS } Company;

static bool is_among(const Escort *escort, const Thread *thread, Company company) {
  return company == ALL_THREADS || !standing_at(escort, thread)->is_at_rest;
}

/* One that was not stopped before is looked at anew too. */
static void survey(Escort *escort, Company company) {
  Pause *pause = escort->pause;
  g_array_set_size(escort->standings, pause->thread_count);
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++)
    if (is_among(escort, thread, company) || standing_at(escort, thread)->is_in_recorder)
      *standing_at(escort, thread) = standing_of(&escort->surveyor, thread);
}

static bool are_all_at_rest(const Escort *escort) {
  for (Thread *thread = escort->pause->threads; thread < threads_end(escort->pause); thread++)
    if (!standing_at(escort, thread)->is_at_rest) return false;
  return true;
}

/* The time varies, so as not to keep step with a loop. False if the process has ended. */
static bool let_breathe(Escort *escort, Company company, gint64 microseconds) {
  Pause *pause = escort->pause;
  for (Thread *thread = pause->threads; thread < threads_end(pause); thread++) {
    if (!is_among(escort, thread, company) || thread->job_stopped) continue;
    if (thread->hindrance == HINDRANCE_TRANSFER) thread->hindrance = 0; /* To be tried again. */
    if (thread->hold == HOLD_STOPPED) pause_let_run(pause, thread);
  }
  g_usleep((gulong)((double)microseconds * g_random_double_range(0.5, 1.5)));
  if (pause_again(pause) != PAUSE_DONE || !pause_is_intact(pause)) return false;
  survey(escort, company);
  return true;
}

/* However long it was held, the program runs for as long again. */
static bool let_all_breathe(Escort *escort, gint64 held_since) {
  return let_breathe(escort, ALL_THREADS, MAX(g_get_monotonic_time() - held_since, BREATH_US));
}

static bool settle(Escort *escort) {
  gint64 deadline = g_get_monotonic_time() + SETTLING_US;
  while (!are_all_at_rest(escort) && g_get_monotonic_time() < deadline)
    if (!let_breathe(escort, RESTLESS_THREADS, LOOK_US)) return false;
  return true;
}

bool escort_await_quiet(Escort *escort) {
  Pause *pause = escort->pause;
  uint32_t count = pause->thread_count; /* Later ones have never seen the recording. */
  g_autofree bool *was_outside = g_new0(bool, count);
  gint64 began = g_get_monotonic_time();
  survey(escort, ALL_THREADS);
  for (;;) {
    gint64 now = g_get_monotonic_time();
    if (!settle(escort)) return false;
    bool all = true;
    for (uint32_t i = 0; i < count; i++) {
      was_outside[i] |= !standing_at(escort, &pause->threads[i])->is_in_recorder;
      all &= was_outside[i];
    }
    if (all || now - began > QUIET_PATIENCE_US || !let_all_breathe(escort, now)) return all;
  }
}

/* ---- Choosing a thread ----------------------------------------------------------------------- */

static bool is_any_in_the_way(const Escort *escort) {
  for (Thread *thread = escort->pause->threads; thread < threads_end(escort->pause); thread++)
    if (standing_at(escort, thread)->is_in_the_way) return true;
  return false;
}

static bool is_same_program(const Anatomy *anatomy) {
  g_autoptr(GBytes) identity = target_identity(anatomy->pid);
  return g_bytes_equal(identity, anatomy->identity);
}

/* Returns ENOSPC as an errand does if no thread can go now. */
static long send_any(Escort *escort, const Visit *visit, Loan *loan, Thread **sent) {
  Pause *pause = escort->pause;
  if (!is_same_program(escort->surveyor.anatomy)) return -ESRCH;
  if (is_any_in_the_way(escort)) return -ENOSPC;
  for (Fitness wanted = FIT; wanted > UNFIT; wanted--)
    for (*sent = pause->threads; *sent < threads_end(pause); ++*sent) {
      if (standing_at(escort, *sent)->fitness != wanted) continue;
      long error = loan_start_visit(pause, *sent, visit, loan);
      if (error != -ENOSPC) return error;
    }
  return -ENOSPC;
}

static const char *explain_waiting(const Escort *escort) {
  if (is_any_in_the_way(escort))
    return "for ten seconds one of its threads was always inside dlopen, fork or a signal handler, "
           "where calling the recorder could deadlock it. Try again later";
  return "for ten seconds none of its threads was at a place where it can safely call the "
         "recorder. Try again later; `heapledger snapshot` needs no such place";
}

static const char *send_thread(Escort *escort, const Visit *visit, Loan *loan, Thread **sent) {
  gint64 began = g_get_monotonic_time();
  survey(escort, ALL_THREADS);
  for (;;) {
    gint64 now = g_get_monotonic_time();
    long error = settle(escort) ? send_any(escort, visit, loan, sent) : -ESRCH;
    if (error != -ENOSPC) return error ? refusal_of_errand(error) : NULL;
    if (tracer_is_called_off()) return "it was interrupted";
    if (now - began > THREAD_PATIENCE_US) return explain_waiting(escort);
    if (!let_all_breathe(escort, now)) return refusal_of_errand(-ESRCH);
  }
}

/* ---- While it is away ------------------------------------------------------------------------ */

/* If this fails, the visit finds that nothing has come. */
static void hand_directory(const Escort *escort, int its_socket) {
  int process = (int)syscall(NUMBER_OF_PIDFD_OPEN, escort->surveyor.anatomy->pid, 0);
  int socket = (int)syscall(NUMBER_OF_PIDFD_GETFD, process, its_socket, 0);
  union {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(sizeof(int))];
  } room = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(CMSG_DATA(&room.head), &escort->directory, sizeof(int));
  sendmsg(socket, &(struct msghdr){.msg_control = &room, .msg_controllen = sizeof room},
          MSG_DONTWAIT | MSG_NOSIGNAL);
  if (socket >= 0) close(socket);
  if (process >= 0) close(process);
}

/* A lock that spins shows only in the time that passes. */
static bool needs_the_others(Pause *pause, const Thread *visitor, gint64 held_since) {
  Thread now = *visitor;
  thread_read_call(pause, &now);
  return now.call.number == SYS_futex || g_get_monotonic_time() - held_since > LONGEST_HOLD_US;
}

static const char *await_return(Escort *escort, Thread *visitor, const Loan *loan) {
  Pause *pause = escort->pause;
  gint64 began = g_get_monotonic_time();
  gint64 needy_since = 0;
  bool is_handed = false;
  for (VisitProgress progress; loan_read_progress(visitor, loan, &progress); g_usleep(LOOK_US)) {
    if (progress.stage == VISIT_DONE) return NULL;
    if (progress.stage == VISIT_AWAITS_DIRECTORY && !is_handed) {
      hand_directory(escort, progress.socket);
      is_handed = true;
    }
    if (!errand_keep_going(pause, visitor)) break;
    if (g_get_monotonic_time() - began > VISIT_PATIENCE_US)
      return "one of its threads has waited for a lock of the loader's for 30 seconds. It will go "
             "on by itself when it gets that";
    if (!needs_the_others(pause, visitor, began)) continue;
    needy_since = needy_since ?: g_get_monotonic_time();
    bool is_stuck = are_all_at_rest(escort) || g_get_monotonic_time() - needy_since > SETTLING_US;
    let_breathe(escort, is_stuck ? ALL_THREADS : RESTLESS_THREADS, BREATH_US);
  }
  return refusal_of_errand(-ESRCH);
}

const char *escort_visit(Escort *escort, Visit *visit) {
  g_autofree Loan *loan = g_new0(Loan, 1);
  Thread *visitor = escort->pause->threads;
  const char *trouble = send_thread(escort, visit, loan, &visitor);
  if (!trouble) trouble = await_return(escort, visitor, loan);
  if (trouble) return trouble;
  if (!loan_end_visit(escort->pause, visitor, loan, visit))
    return "its answer was missed. Try again";
  visit->control.trouble[sizeof visit->control.trouble - 1] = '\0';
  return visit->control.trouble[0] ? visit->control.trouble : NULL;
}
