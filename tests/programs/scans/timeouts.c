/* Threads wait for what never comes, in each call that forgets its timeout at a stop, while the
 * program takes snapshots of itself without end. Each must time out: not early, and not never. It
 * prints how many milliseconds each took. */
#include "pauses.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum { WAIT_MS = 700, TICK_MS = 10, QUIET_MS = 300 };
/* Newer than some systems' headers. */
enum { EPOLL_PWAIT2 = 441, URING_EXTENDED = 8, URING_HAS_EXTENDED = 0x100 };

static const struct timespec TIMEOUT = {.tv_nsec = WAIT_MS * 1000000L};
static atomic_int waiting;

/* Each returns false if this system lacks the call. */

static bool in_epoll_wait(void) {
  struct epoll_event event;
  REQUIRE(epoll_wait(epoll_create1(0), &event, 1, WAIT_MS) == 0);
  return true;
}

static bool in_epoll_pwait2(void) {
  struct epoll_event event;
  long result = syscall(EPOLL_PWAIT2, epoll_create1(0), &event, 1, &TIMEOUT, NULL, 0);
  REQUIRE(result == 0 || errno == ENOSYS || errno == EPERM);
  return result == 0;
}

static bool in_sigtimedwait(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  REQUIRE(sigtimedwait(&signals, NULL, &TIMEOUT) == -1 && errno == EAGAIN);
  return true;
}

static bool in_semtimedop(void) {
  int set = semget(IPC_PRIVATE, 1, 0600);
  if (set < 0) return false;
  bool timed_out = semtimedop(set, &(struct sembuf){.sem_op = -1}, 1, &TIMEOUT) && errno == EAGAIN;
  REQUIRE(semctl(set, 0, IPC_RMID) == 0 && timed_out);
  return true;
}

static bool in_recv(void) {
  int ends[2];
  char bytes[2];
  make_sockets(ends, SOCK_STREAM);
  set_timeout(ends[0], SO_RCVTIMEO, WAIT_MS);
  REQUIRE(recv(ends[0], bytes, sizeof bytes, 0) == -1 && errno == EAGAIN);
  return true;
}

static bool in_half_done_send(void) {
  static char bytes[4 * MiB];
  int ends[2];
  make_sockets(ends, SOCK_STREAM);
  set_timeout(ends[0], SO_SNDTIMEO, WAIT_MS);
  REQUIRE(send(ends[0], bytes, sizeof bytes, 0) > 0);
  return true;
}

static bool in_accept(void) {
  int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  struct sockaddr_un any = {.sun_family = AF_UNIX};
  REQUIRE(bind(listener, (void *)&any, sizeof any.sun_family) == 0 && listen(listener, 1) == 0);
  set_timeout(listener, SO_RCVTIMEO, WAIT_MS);
  REQUIRE(accept(listener, NULL, NULL) == -1 && errno == EAGAIN);
  return true;
}

/* One of the two events that it waits for is there. */
static bool in_io_getevents(void) {
  aio_context_t context = 0;
  if (syscall(SYS_io_setup, 2, &context) != 0) return false;
  char byte;
  struct iocb request = {
      .aio_fildes = open("/proc/self/exe", O_RDONLY), .aio_buf = (uintptr_t)&byte, .aio_nbytes = 1};
  struct io_event events[2];
  REQUIRE(syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) == 1);
  REQUIRE(syscall(SYS_io_getevents, context, 2, 2, events, &TIMEOUT) == 1);
  return true;
}

static bool in_io_uring_enter(void) {
  struct io_uring_params ring = {0};
  long fd = syscall(SYS_io_uring_setup, 2, &ring);
  if (fd < 0 || !(ring.features & URING_HAS_EXTENDED)) return false;
  uint64_t extended[] = {0, 0, (uintptr_t)&TIMEOUT};
  long result = syscall(SYS_io_uring_enter, fd, 0, 1, IORING_ENTER_GETEVENTS | URING_EXTENDED,
                        extended, sizeof extended);
  REQUIRE(result == -1 && errno == ETIME);
  return true;
}

typedef struct {
  const char *name;
  bool (*wait)(void);
} Wait;

static const Wait WAITS[] = {
    {"epoll_wait", in_epoll_wait},
    {"epoll_pwait2", in_epoll_pwait2},
    {"sigtimedwait", in_sigtimedwait},
    {"semtimedop", in_semtimedop},
    {"recv", in_recv},
    {"send", in_half_done_send},
    {"accept", in_accept},
    {"io_getevents", in_io_getevents},
    {"io_uring_enter", in_io_uring_enter},
};

static long now_ms(void) { return now_ns() / 1000000; }

static void *time_out(void *argument) {
  const Wait *wait = argument;
  long began = now_ms();
  if (wait->wait()) {
    say(wait->name, now_ms() - began);
    REQUIRE(now_ms() - began >= WAIT_MS - TICK_MS);
  }
  waiting--;
  return NULL;
}

int main(void) {
  enum { MOST_SNAPSHOTS = 500 };
  waiting = COUNT_OF(WAITS);
  for (size_t i = 0; i < COUNT_OF(WAITS); i++) start(time_out, &WAITS[i]);
  usleep(QUIET_MS * 1000);
  for (int taken = 0; waiting; taken++) {
    REQUIRE(taken < MOST_SNAPSHOTS);
    heapledger_snapshot();
    usleep(20000);
  }
  return 0;
}
