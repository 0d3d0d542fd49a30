/* A child that exits while a child of its own lives shares even the pages that it has changed. The
 * grandchild is made by a bare system call, which no hook sees.
 *
 * expect: keep_in_child  reachable  304
 * expect: drop_in_child  lost       400
 * flags: -O1
 */
#include "truth.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

void *list;

SITE void keep_in_child(void) { ((void **)list)[1] = filled(304); }
SITE void drop_in_child(void) { filled(400); }

static void leave_a_grandchild(void) {
  int ends[2];
  char byte;
  REQUIRE(pipe(ends) == 0);
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0) return;
  close(ends[1]);
  syscall(SYS_exit_group, read(ends[0], &byte, 1));
}

int main(void) {
  for (int i = 0; i < 200000; i++) push(&list, 96);
  if (fork() == 0) {
    keep_in_child();
    drop_in_child();
    leave_a_grandchild();
  } else {
    wait(NULL);
  }
  scrub_stack();
  return 0;
}
