/* Threads sleep through all pauses in calls that a stop cuts short. Then each is ended in another
 * way, and checks that its call did what it would have done unpaused.
 *
 * flags: -fexceptions
 */
#include "pauses.h"
#include "registers_cpu.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { LONG_MS = 50000, MESSAGE_BYTES = 1 << 20, MOST_STACK_GROWTH = 1024 };

static int polled[2], crowded[2], halved[2], abandoned[2];
static char sent[MESSAGE_BYTES];
static atomic_int cleanups;
static __thread char *handler_frame;

static void note_frame(int number) { handler_frame = number ? __builtin_frame_address(0) : NULL; }

static int wait_for(int fd) {
  struct epoll_event event = {.events = EPOLLIN};
  int poller = epoll_create1(0);
  REQUIRE(fd < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) == 0);
  return epoll_wait(poller, &event, 1, LONG_MS);
}

static long write_to_nobody(void) {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  return write(ends[1], sent, sizeof sent);
}

static void *until_ready(void *unused) {
  REQUIRE(wait_for(polled[0]) == 1);
  return unused;
}

static void *until_all_is_received(void *unused) {
  char bytes[2];
  REQUIRE(write(halved[1], "a", 1) == 1);
  REQUIRE(recv(halved[0], bytes, 2, MSG_WAITALL) == 2 && memcmp(bytes, "ab", 2) == 0);
  return unused;
}

static void *until_all_is_written(void *unused) {
  REQUIRE(write_keeping_registers(crowded[1], sent, sizeof sent) == sizeof sent);
  return unused;
}

/* SIGPIPE would end the program. It is due only at the next call. */
static void *until_peer_leaves(void *unused) {
  long written = write(abandoned[1], sent, sizeof sent);
  REQUIRE(written > 0 && written < MESSAGE_BYTES);
  return unused;
}

static void *wait_until_signal(void *unused) {
  raise(SIGUSR1);
  char *unpaused = handler_frame;
  REQUIRE(wait_for(-1) == -1 && errno == EINTR);
  REQUIRE(unpaused - handler_frame < MOST_STACK_GROWTH + FINISHER_FRAME_BYTES);
  return unused;
}

static void *write_until_signal(void *unused) {
  long written = write_to_nobody();
  REQUIRE(written > 0 && written < MESSAGE_BYTES && handler_frame);
  return unused;
}

static void count_cleanup(void *amount) { cleanups += *(int *)amount; }

static void *until_cancelled(void *unused) {
  pthread_cleanup_push(count_cleanup, &(int){1});
  for (;;) wait_for(-1);
  pthread_cleanup_pop(0);
  return unused;
}

static void wake_by_data(void) {
  static char received[MESSAGE_BYTES];
  REQUIRE(write(polled[1], "", 1) == 1 && write(halved[1], "b", 1) == 1);
  REQUIRE(close(abandoned[0]) == 0);
  for (size_t got = 0; got < sizeof received;) got += read(crowded[0], received, sizeof received);
}

/* One that comes just as a call is being made again is too early to interrupt it. */
static void signal_until_it_ends(pthread_t thread) {
  while (pthread_tryjoin_np(thread, NULL) != 0) {
    pthread_kill(thread, SIGUSR1);
    usleep(20000);
  }
}

static void require_no_sign_of_a_child(void) {
  sigset_t pending;
  REQUIRE(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
  REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

int main(int argc, char **argv) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  REQUIRE(sigprocmask(SIG_BLOCK, &signals, NULL) == 0 && pipe(polled) == 0 && pipe(crowded) == 0);
  REQUIRE(signal(SIGUSR1, note_frame) != SIG_ERR); /* With SA_RESTART. */
  make_sockets(halved, SOCK_STREAM);
  make_sockets(abandoned, SOCK_STREAM);
  pthread_t woken[] = {start(until_ready, NULL), start(until_all_is_received, NULL),
                       start(until_all_is_written, NULL), start(until_peer_leaves, NULL)};
  pthread_t signalled[] = {start(wait_until_signal, NULL), start(write_until_signal, NULL)};
  pthread_t cancelled = start(until_cancelled, NULL);
  await_sleepers();

  be_paused(argc, argv);
  await_sleepers();
  wake_by_data();
  for (size_t i = 0; i < COUNT_OF(woken); i++) REQUIRE(pthread_join(woken[i], NULL) == 0);
  for (size_t i = 0; i < COUNT_OF(signalled); i++) signal_until_it_ends(signalled[i]);
  REQUIRE(pthread_cancel(cancelled) == 0 && pthread_join(cancelled, NULL) == 0 && cleanups == 1);
  require_no_sign_of_a_child();
  return 0;
}
