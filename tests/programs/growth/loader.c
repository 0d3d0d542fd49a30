/* Loads a table, and then works without allocating. */
#include "truth.h"

static void *table;

int main(void) {
  for (int i = 0; i < 2000; i++) push(&table, 100);
  sleep(1);
  return 0;
}
