/* Leaves a hash table of a million small blocks. A third of them is lost,
 * in chains and in rings. */
#include <stdlib.h>

enum { BLOCKS = 1100000, CHAINS = 300000 };

typedef struct Entry {
  struct Entry *next;
} Entry;

Entry *volatile table[CHAINS];

static void add(size_t chain) {
  Entry *entry = malloc(sizeof *entry);
  if (!entry) abort();
  entry->next = table[chain];
  table[chain] = entry;
}

static void close_ring(Entry *first) {
  Entry *last = first;
  while (last->next) last = last->next;
  last->next = first;
}

int main(void) {
  for (size_t i = 0; i < BLOCKS; i++) add(i * 7919 % CHAINS);
  for (size_t chain = 0; chain < CHAINS; chain += 3) {
    if (chain % 2) close_ring(table[chain]);
    table[chain] = NULL;
  }
  return 0;
}
