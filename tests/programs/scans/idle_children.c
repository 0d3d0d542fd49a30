/* Links 200,000 blocks at random, and forks argv[1] children in turn that each keep one more.
 * With a second argument the parent then ends with no scan.
 *
 * flags: -O1
 */
#include "truth.h"

#include <sys/wait.h>

enum { NODES = 200000 };

void ***nodes;

SITE void keep_in_child(void) { nodes[NODES / 2][1] = filled(304); }

int main(int argc, char **argv) {
  nodes = (void ***)zeroed(NODES * sizeof *nodes);
  for (long i = 0; i < NODES; i++) {
    nodes[i] = zeroed(96);
    nodes[i][0] = nodes[random() % (i + 1)];
  }
  for (int i = 0; i < atoi(argv[1]); i++) {
    if (fork() == 0) {
      keep_in_child();
      return 0;
    }
    wait(NULL);
  }
  if (argc > 2) execlp("true", "true", NULL);
  return 0;
}
