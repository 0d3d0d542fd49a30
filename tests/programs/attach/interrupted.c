/* Sleeps in the call that its first argument names until SIGUSR1 comes, and checks that the call
 * ends as that alone would end it. The second argument is the kind of handler: "plain",
 * "restarting", or "lingering", which waits on an alternate stack for a byte of input. */
#include "../scans/pauses.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

enum { LONG_SECONDS = 50 };

static char other_stack[256 * KiB], message[MiB];
static volatile sig_atomic_t handled;
static bool lingers, restarts;
static int ends[2], poller;

static void handle(int number) {
  handled = number;
  if (!lingers) return;
  say("handling", 0);
  REQUIRE(read(STDIN_FILENO, &(char){0}, 1) == 1);
}

static bool is_interrupted(long result) { return result == -1 && errno == EINTR; }

static bool ends_rightly(const char *call) {
  struct epoll_event event;
  struct timespec timeout = {.tv_sec = LONG_SECONDS};
  if (strcmp(call, "endless-wait") == 0) return is_interrupted(epoll_wait(poller, &event, 1, -1));
  if (strcmp(call, "timed-wait") == 0)
    return is_interrupted(epoll_wait(poller, &event, 1, LONG_SECONDS * 1000));
  if (strcmp(call, "timed-futex") == 0)
    return is_interrupted(syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &timeout));
  if (strcmp(call, "write") == 0)
    return write(ends[1], message, sizeof message) == fcntl(ends[1], F_GETPIPE_SZ);
  long result = read(STDIN_FILENO, &(char){0}, 1);
  return restarts ? result == 0 : is_interrupted(result);
}

int main(int argc, char **argv) {
  lingers = strcmp(argv[argc - 1], "lingering") == 0;
  restarts = strcmp(argv[argc - 1], "restarting") == 0;
  struct sigaction action = {.sa_handler = handle};
  action.sa_flags = (lingers ? SA_ONSTACK : 0) | (restarts ? SA_RESTART : 0);
  REQUIRE(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL) == 0);
  REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && pipe(ends) == 0);
  REQUIRE(fcntl(ends[1], F_SETPIPE_SZ, 1) > 0 && (poller = epoll_create1(0)) >= 0);
  say("ready", getpid());
  REQUIRE(ends_rightly(argv[1]) && handled);
  return 0;
}
