/* A thread forks, and so do the child and the grandchild. Each frees or resizes a block from every
 * generation before it, and the parent frees one of them after the fork.
 *
 * expect: live first<main 100
 * expect: live freed_after_fork 0
 * expect: live second<branch 200
 * expect: live resize<branch 3000
 */
#include "host.h"

SITE(first)
SITE(second)
SITE(freed_after_fork)

static void *oldest, *shared;

FRAME static void resize(void *block) { keep(realloc(block, 3000)); }

FRAME static void *branch(void *unused) {
  pid_t child = fork();
  if (child == 0) {
    void *middle = second(200);
    pid_t grandchild = fork();
    if (grandchild == 0) {
      free(shared);
      free(middle);
      resize(oldest);
      exit(0);
    }
    exit(wait_for(grandchild));
  }
  free(shared);
  CHECK(wait_for(child) == 0);
  return unused;
}

int main(void) {
  oldest = first(100);
  shared = freed_after_fork(700);
  pthread_join(start_thread(branch, NULL), NULL);
  puts("three generations");
}
