/* For programs that are paused again and again while their threads make system calls. */
#ifndef PAUSES_H
#define PAUSES_H

#include "heapledger.h"
#include "truth.h"

#include <dirent.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline pthread_t start(void *(*body)(void *), const void *argument) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, body, (void *)argument) == 0);
  return thread;
}

static inline long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline bool is_awake(int tid) {
  char path[64], status[1024] = "";
  snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
  int fd = open(path, O_RDONLY);
  REQUIRE(fd >= 0 && read(fd, status, sizeof status - 1) > 0 && close(fd) == 0);
  return !strstr(status, "State:\tS");
}

/* Until all other threads are asleep. Twice, since one that waits for a lock sleeps too. */
static inline void await_sleepers(void) {
  DIR *tasks = used(opendir("/proc/self/task"));
  for (int quiet_looks = 0; quiet_looks++ < 2; usleep(1000), rewinddir(tasks)) {
    for (struct dirent *task; (task = readdir(tasks));) {
      int tid = atoi(task->d_name);
      if (tid && tid != gettid() && is_awake(tid)) quiet_looks = 0;
    }
  }
  closedir(tasks);
}

static inline void make_sockets(int ends[2], int type) {
  REQUIRE(socketpair(AF_UNIX, type, 0, ends) == 0);
}

static inline void set_timeout(int fd, int option, long ms) {
  struct timeval timeout = {ms / 1000, ms % 1000 * 1000};
  REQUIRE(setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof timeout) == 0);
}

/* With a number as its argument, the program takes that many snapshots itself. Otherwise it waits
 * for the end of its input. */
static inline void be_paused(int argc, char **argv) {
  say("ready", getpid());
  if (argc == 1) REQUIRE(poll(&(struct pollfd){.events = POLLIN}, 1, -1) == 1);
  for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left--) {
    usleep(2000);
    heapledger_snapshot();
  }
}

#endif
