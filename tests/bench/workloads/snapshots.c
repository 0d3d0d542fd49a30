/* Churns a table of blocks, and scans itself after each round. usage: snapshots ROUNDS */
#include "heapledger.h"

#include <stdlib.h>

enum { BLOCKS = 20000, REPLACED_IN_A_ROUND = 5000 };

void *table[BLOCKS];

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  for (long i = 0, count = atol(argv[1]) * REPLACED_IN_A_ROUND; i < count; i++) {
    free(table[i % BLOCKS]);
    table[i % BLOCKS] = calloc(1, 16 + i % 7 * 24);
    if ((i + 1) % REPLACED_IN_A_ROUND == 0) heapledger_snapshot();
  }
  return 0;
}
