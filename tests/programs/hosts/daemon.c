/* The classic daemon: fork, setsid, chdir, fork. All the work happens after both ancestors are
 * gone. The daemon frees its copy of the settings, but the first process never frees the original.
 *
 * expect: live arguments<main 111
 * expect: live settings<main 222
 * expect: live connection<serve<main 77000
 * expect: live request 0
 */
#include "host.h"

SITE(arguments)
SITE(settings)
SITE(connection)
SITE(request)

FRAME static void serve(void) {
  for (int i = 0; i < 1000; i++) {
    void *scratch = request(300);
    connection(77);
    free(scratch);
  }
}

static void continue_in_child(void) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child) _exit(0);
  alarm(15); /* Out of the process group, nothing else would end a daemon that hangs. */
}

int main(void) {
  arguments(111);
  void *inherited = settings(222);
  int ancestors[2];
  CHECK(pipe(ancestors) == 0);

  continue_in_child();
  CHECK(setsid() > 0 && chdir("/") == 0);
  continue_in_child();

  char byte;
  close(ancestors[1]);
  CHECK(read(ancestors[0], &byte, 1) == 0);
  free(inherited);
  serve();
  puts("served");
}
