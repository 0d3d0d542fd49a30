/* The body of the programs that differ only in how they are built. */
#include <stdio.h>
#include <stdlib.h>

void *kept;

static int say_hello(void) {
  kept = malloc(111);
  puts("hello");
  return 3;
}
