/* Threads sleep in the calls that a careless stop would cut short. After the snapshot each is
 * woken, and checks that its call did not notice. */
#include "truth.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { LONG_SECONDS = 50, MESSAGE_BYTES = 1 << 20 };

static int polled[2], crowded[2], timed[2], halved[2];
static char sent[MESSAGE_BYTES];

static void *in_epoll_wait(void *unused) {
  struct epoll_event event = {.events = EPOLLIN};
  int poller = epoll_create1(0);
  REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, polled[0], &event) == 0);
  REQUIRE(epoll_wait(poller, &event, 1, LONG_SECONDS * 1000) == 1);
  return unused;
}

static void *in_sigtimedwait(void *signals) {
  REQUIRE(sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = LONG_SECONDS}) == SIGUSR1);
  return NULL;
}

static void *in_timed_receive(void *unused) {
  char byte;
  struct timeval timeout = {.tv_sec = LONG_SECONDS};
  REQUIRE(setsockopt(timed[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
  REQUIRE(recv(timed[0], &byte, 1, 0) == 1);
  return unused;
}

static void *in_half_done_write(void *unused) {
  REQUIRE(write(crowded[1], sent, sizeof sent) == sizeof sent);
  return unused;
}

static void *in_half_done_receive(void *unused) {
  char bytes[2];
  REQUIRE(write(halved[1], "", 1) == 1);
  REQUIRE(recv(halved[0], bytes, sizeof bytes, MSG_WAITALL) == sizeof bytes);
  return unused;
}

static void wake_all(void) {
  static char received[MESSAGE_BYTES];
  REQUIRE(write(polled[1], "", 1) == 1 && write(timed[1], "", 1) == 1);
  REQUIRE(write(halved[1], "", 1) == 1 && kill(getpid(), SIGUSR1) == 0);
  for (size_t got = 0; got < sizeof received;) got += read(crowded[0], received, sizeof received);
}

static void require_no_sign_of_a_child(void) {
  sigset_t pending;
  REQUIRE(sigpending(&pending) == 0 && !sigismember(&pending, SIGCHLD));
  REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

int main(void) {
  void *(*const sleepers[])(void *) = {in_epoll_wait, in_sigtimedwait, in_timed_receive,
                                       in_half_done_write, in_half_done_receive};
  enum { COUNT = sizeof sleepers / sizeof *sleepers };
  pthread_t threads[COUNT];
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGCHLD);
  REQUIRE(sigprocmask(SIG_BLOCK, &signals, NULL) == 0 && pipe(polled) == 0 && pipe(crowded) == 0);
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, timed) == 0);
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, halved) == 0);
  for (int i = 0; i < COUNT; i++)
    REQUIRE(pthread_create(&threads[i], NULL, sleepers[i], &signals) == 0);
  usleep(100000);

  char line[16];
  say("ready", getpid());
  REQUIRE(read(STDIN_FILENO, line, sizeof line) >= 0);
  wake_all();
  for (int i = 0; i < COUNT; i++) REQUIRE(pthread_join(threads[i], NULL) == 0);
  require_no_sign_of_a_child();
  return 0;
}
