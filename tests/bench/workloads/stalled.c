/* `stalled MEGABYTES plain|filtered` fills its heap with pointers, and answers lines of its input.
 * If it is filtered, its seccomp filter lets no snapshot make a twin.
 *
 *   pid    its pid
 *   fork   the seconds that a fork takes
 *   stall  the longest that it has not run since it was last asked, in seconds */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { WORDS = 15, CHUNK_BYTES = 128, CALL_CLOSE_RANGE = 436 };

void **volatile list;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void fill(size_t bytes) {
  for (size_t count = bytes / CHUNK_BYTES; count--;) {
    void **block = malloc(WORDS * sizeof *block);
    if (!block) abort();
    for (size_t word = 0; word < WORDS; word++) block[word] = list && word ? list[word - 1] : list;
    list = block;
  }
}

static void deny_close_range(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL_CLOSE_RANGE, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    abort();
}

static double time_fork(void) {
  double start = now();
  if (fork() == 0) execlp("true", "true", NULL), _exit(1);
  double seconds = now() - start;
  wait(NULL);
  return seconds;
}

/* Returns the longest stall meanwhile. */
static double await_input(void) {
  double longest = 0;
  for (int ready = 0; !ready;) {
    double start = now();
    ready = poll(&(struct pollfd){.events = POLLIN}, 1, 1);
    if (now() - start > longest) longest = now() - start;
  }
  return longest;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  fill(strtoul(argv[1], NULL, 10) * 1000 * 1000);
  if (strcmp(argv[2], "filtered") == 0) deny_close_range();
  for (char line[16];; fflush(stdout)) {
    double stall = await_input();
    if (!fgets(line, sizeof line, stdin)) return 0;
    printf("%f\n", *line == 'p' ? getpid() : *line == 'f' ? time_fork() : stall);
  }
}
