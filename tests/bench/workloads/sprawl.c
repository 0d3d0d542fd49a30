/* Loses each block from a stack of its own. usage: sprawl STACKS */
#include <stdlib.h>

void *volatile latest;

/* The bits of the number choose between two functions at each level. */
typedef void Step(long number);
static Step go_left, go_right;

static inline void descend(long number) {
  if (number == 1)
    latest = malloc(24);
  else
    (number & 1 ? go_right : go_left)(number / 2);
}

__attribute__((noinline)) static void go_left(long number) {
  descend(number);
  latest = NULL;
}

__attribute__((noinline)) static void go_right(long number) {
  descend(number);
  latest = (void *)&latest;
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  for (long number = atol(argv[1]); number > 0; number--) go_left(number);
  return 0;
}
