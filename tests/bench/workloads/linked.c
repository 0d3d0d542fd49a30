/* `linked_heap chain|random|lost N` leaves N small linked blocks at exit, for benchmarks. */
#include "truth.h"

#include <stdint.h>

void **newest;

SITE void **make_node(void) { return zeroed(24); }

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  size_t count = strtoul(argv[2], NULL, 10);
  void ***nodes = strcmp(argv[1], "random") == 0 ? used(calloc(count, sizeof *nodes)) : NULL;
  for (size_t i = 0; i < count; i++) {
    void **node = make_node();
    node[0] = newest;
    newest = node;
    if (nodes) nodes[i] = node;
  }
  uint64_t seed = 1;
  for (size_t i = 0; nodes && i < count; i++) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    nodes[i][1] = nodes[(seed >> 33) % count];
  }
  free(nodes);
  if (strcmp(argv[1], "lost") == 0) newest = NULL;
  return 0;
}
