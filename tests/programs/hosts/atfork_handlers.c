/* A linked library registers fork handlers that allocate, before the recorder can register its own.
 *
 * library: libhandlers.so
 * flags: -lhandlers
 * runpath: $ORIGIN
 * expect: live note<before_fork 11
 * expect: live note<in_parent 22
 * expect: live note<in_child 33
 * expect: live scratch 0
 */
#include "host.h"

extern int handlers_run;

#ifdef LIBRARY
SITE(note)
SITE(scratch)

int handlers_run;
static void *held;

FRAME static void before_fork(void) {
  note(11);
  held = scratch(500);
}

static void after_fork(size_t size) {
  free(held);
  note(size);
  handlers_run++;
}

FRAME static void in_parent(void) { after_fork(22); }
FRAME static void in_child(void) { after_fork(33); }

__attribute__((constructor)) static void set_up(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}
#else
int main(void) {
  pid_t child = fork();
  if (child == 0) _exit(handlers_run);
  printf("child %d, parent %d\n", wait_for(child), handlers_run);
}
#endif
