/* What the cases have in common. Each one states its truth in its first comment. */
#ifndef TRUTH_H
#define TRUTH_H

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define KiB ((size_t)1024)
#define MiB (1024 * KiB)

/* A function that keeps a stack frame and a name of its own. */
#define SITE static __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

#define REQUIRE(condition)                                                                         \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, strerror(errno));                 \
      _exit(3);                                                                                    \
    }                                                                                              \
  } while (0)

/* Stops the compiler from removing a block, or the stores into it. */
INLINE void *used(void *block) {
  REQUIRE(block);
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

/* A block of null pointers. */
INLINE void **zeroed(size_t size) { return (void **)used(calloc(1, size)); }

/* A block that is resident throughout and holds nothing like a pointer. */
INLINE void *filled(size_t size) { return used(memset(used(malloc(size)), 0x2a, size)); }

/* Adds a filled block to a list that is linked through each block's first word. */
INLINE void push(void **list, size_t size) {
  void **block = (void **)filled(size);
  *block = *list;
  *list = used(block);
}

static inline void free_list(void **list) {
  while (*list) {
    void **block = (void **)*list;
    *list = *block;
    free(block);
  }
}

#if __has_attribute(zero_call_used_regs)
#define WIPES_REGISTERS __attribute__((zero_call_used_regs("all")))
#else
#define WIPES_REGISTERS
#endif

/* Wipes the frames of calls that have returned, so that no stale pointer blurs the truth. */
SITE WIPES_REGISTERS __attribute__((unused)) void scrub_stack(void) {
  char frames[64 * KiB];
  used(memset(frames, 0, sizeof frames));
}

/* Runs `body` on a new thread, and returns once it has posted the semaphore it is given. */
static inline void start_thread(void *(*body)(void *)) {
  static sem_t settled;
  pthread_t thread;
  REQUIRE(sem_init(&settled, 0, 0) == 0);
  REQUIRE(pthread_create(&thread, NULL, body, &settled) == 0);
  while (sem_wait(&settled) != 0) continue;
}

/* Lets start_thread() return, and keeps the calling thread alive until the process ends. */
static inline __attribute__((noreturn)) void settle(void *settled) {
  sem_post((sem_t *)settled);
  for (;;) pause();
}

static inline void await_end_of_other_threads(void) {
  enum { LINKS_WITH_ONE_THREAD = 3 };
  for (struct stat tasks;; usleep(1000)) {
    REQUIRE(stat("/proc/self/task", &tasks) == 0);
    if (tasks.st_nlink <= LINKS_WITH_ONE_THREAD) return;
  }
}

/* Yama lets only an ancestor trace a process, unless that says otherwise. */
static inline void admit_any_tracer(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0); }

/* The kernel may assemble huge pages at any time, which would move RSS between two readings. */
static inline void disable_huge_pages(void) { REQUIRE(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0); }

static inline long anonymous_rss(void) {
  char text[4096] = "";
  int fd = open("/proc/self/smaps_rollup", O_RDONLY);
  REQUIRE(fd >= 0 && read(fd, text, sizeof text - 1) > 0);
  close(fd);
  const char *field = strstr(text, "Anonymous:");
  REQUIRE(field);
  return atol(field + strlen("Anonymous:")) * 1024;
}

static inline void say(const char *word, long number) {
  char line[64];
  int length = snprintf(line, sizeof line, "%s %ld\n", word, number);
  REQUIRE(write(STDOUT_FILENO, line, length) == length);
}

/* Ends a fragmentation case: waits for the snapshot, then measures a real trim. Allocates nothing.
 */
static inline void await_snapshot_then_trim(void) {
  char line[16];
  admit_any_tracer(); /* A forked child inherits no such leave. */
  say("ready", getpid());
  REQUIRE(read(STDIN_FILENO, line, sizeof line) >= 0);
  long before = anonymous_rss();
  malloc_trim(0);
  say("trimmed", before - anonymous_rss());
}

#endif
