/* Far more than a page has room for. `crowd stacks` allocates 16 bytes from each of 65,536 stacks
 * and 1 MiB from one more; every eighth of those blocks comes through scattered(). `crowd N` forks
 * N children, of which child I allocates I KiB. `crowd marks` sets one mark 10,000 times, then
 * another, and takes a snapshot. */
#include "heapledger.h"
#include "truth.h"

#include <sys/wait.h>

enum { DEPTH = 16 };

static void *kept;

SITE void scattered(void) { push(&kept, 16); }

/* NOLINTBEGIN(misc-no-recursion): each path through it is a stack. */
SITE void branch(int depth) {
  static unsigned leaves;
  if (depth == 0) {
    if (leaves++ % 8)
      push(&kept, 16);
    else
      scattered();
    return;
  }
  branch(depth - 1);
  branch(depth - 1);
}
/* NOLINTEND(misc-no-recursion) */

SITE void allocate_large(void) { push(&kept, MiB); }

SITE void run_child(long number) {
  push(&kept, number * KiB);
  exit(0);
}

static void mark_often(void) {
  for (int i = 0; i < 10000; i++) heapledger_mark("often");
  allocate_large();
  heapledger_mark("once");
  heapledger_snapshot();
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  if (strcmp(argv[1], "stacks") == 0) {
    branch(DEPTH);
    allocate_large();
  }
  if (strcmp(argv[1], "marks") == 0) mark_often();
  for (long number = 1; number <= strtol(argv[1], NULL, 10); number++) {
    if (fork() == 0) run_child(number);
    wait(NULL);
  }
  return 0;
}
