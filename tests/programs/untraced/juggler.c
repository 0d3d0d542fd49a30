/* `juggler MEGABYTES [MODE]` has a heap that is worth a twin, and keeps moving the only pointers to
 * some blocks between that heap and every place that a fork treats differently. It fails if it
 * notices a child. A line of input makes it close a pipe, whose reader must see that at once.
 *
 *   kill, deny  a seccomp filter that does so for clone
 *   allow       one that only forbids something else
 *   shared      most of its memory is shared */
#include "scans/pauses.h"
#include "seccomp_filter.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { BALLS = 64, BALL_BYTES = 200, PLACES = 5, PLACE_BYTES = 1 << 20, LOST_BYTES = 3000 };

static void *g_list;
static void *volatile *g_places[PLACES];
static atomic_bool g_done;
static int g_pipe[2];

static void *map(size_t bytes, int sharing, int advice) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  REQUIRE(memory != MAP_FAILED && madvise(memory, bytes, advice) == 0);
  return memory;
}

SITE void fill_heap(size_t bytes) {
  g_places[0] = zeroed(BALLS * sizeof(void *));
  for (size_t node = 0; node < bytes / 256; node++) {
    void **block = zeroed(248);
    for (size_t word = 0; word < 31; word++) block[word] = g_list;
    g_list = block;
  }
  g_places[1] = map(PLACE_BYTES, MAP_PRIVATE, MADV_DONTFORK);
  g_places[2] = zeroed(BALLS * sizeof(void *));
  g_places[3] = map(PLACE_BYTES, MAP_PRIVATE, MADV_WIPEONFORK);
  g_places[4] = map(PLACE_BYTES, MAP_SHARED, MADV_NORMAL);
  for (int ball = 0; ball < BALLS; ball++) g_places[ball % PLACES][ball] = filled(BALL_BYTES);
}

SITE void leave_one_with_the_kernel(void) {
  struct epoll_event event = {.data.ptr = filled(BALL_BYTES)};
  REQUIRE(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
}

SITE void lose_one(void) { filled(LOST_BYTES); }

static void *juggle(void *unused) {
  for (int round = 0; !g_done; round++) {
    for (int ball = 0; ball < BALLS; ball++) {
      int from = (ball + round) % PLACES;
      g_places[(from + 1) % PLACES][ball] = g_places[from][ball];
      g_places[from][ball] = NULL;
    }
    REQUIRE(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
    usleep(200);
  }
  return unused;
}

static void filter(unsigned call, unsigned action) {
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  FILTER_OF_ONE(call, action)) == 0);
}

static void take_mode(const char *mode, size_t bytes) {
  if (!strcmp(mode, "kill")) filter(SYS_clone, SECCOMP_RET_KILL_PROCESS);
  if (!strcmp(mode, "deny")) filter(SYS_clone, SECCOMP_RET_ERRNO | EPERM);
  if (!strcmp(mode, "allow")) filter(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
  if (!strcmp(mode, "shared")) memset(map(2 * bytes, MAP_SHARED, MADV_NORMAL), 1, 2 * bytes);
}

static void notice_fork(void) { _exit(4); }
static void notice_child(int signal) { _exit(signal); }

int main(int argc, char **argv) {
  size_t bytes = (size_t)atol(argv[1]) * MiB;
  disable_huge_pages();
  pthread_atfork(notice_fork, notice_fork, notice_fork);
  signal(SIGCHLD, notice_child);
  REQUIRE(pipe(g_pipe) == 0);
  lose_one();
  fill_heap(bytes);
  leave_one_with_the_kernel();
  scrub_stack();
  pthread_t juggler = start(juggle, NULL);
  if (argc > 2) take_mode(argv[2], bytes);
  say("ready", getpid());
  for (char line[16];
       poll(&(struct pollfd){.events = POLLIN}, 1, -1) == 1 && read(0, line, 16) > 0;) {
    close(g_pipe[1]);
    REQUIRE(poll(&(struct pollfd){.fd = g_pipe[0]}, 1, 0) == 1);
    say("closed", 0);
  }
  g_done = true;
  pthread_join(juggler, NULL);
  REQUIRE(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
}
