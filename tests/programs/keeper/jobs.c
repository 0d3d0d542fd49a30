/* For each line of stdin, starts a round of short jobs in every way. The one numbered LOSER loses a
 * block. Between them it works enough to be folded itself. */
#include "host.h"
#include <spawn.h>
#include <sys/wait.h>

enum { ROUND_JOBS = 48, LOSER = 4, BLOCKS = 10, OWN_BLOCKS = 500 };

SITE(serve)
SITE(lose)
SITE(churn)

static void work(void) {
  for (int i = 0; i < BLOCKS; i++) free(serve(100));
}

static void start(int job, char **command) {
  pid_t child = 0;
  if (job % 12 == 1) {
    CHECK(system(":") == 0);
    return;
  }
  if (job % 12 == 2) {
    CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
  } else if ((child = fork()) == 0) {
    if (job % 12 == 3) execv(command[0], command);
    work();
    if (job == LOSER) lose(777);
    exit(0);
  }
  CHECK(waitpid(child, NULL, 0) == child);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    work();
    return 0;
  }
  uint32_t seed = 1;
  for (int job = 0;;) {
    dprintf(STDOUT_FILENO, "ready\n");
    if (read(STDIN_FILENO, &(char){0}, 1) != 1) return 0;
    for (int end = job + ROUND_JOBS; job < end; job++) {
      start(job, (char *[]){argv[0], "job", NULL});
      for (int i = 0; i < OWN_BLOCKS; i++) free(churn(next_size(&seed)));
    }
  }
}
