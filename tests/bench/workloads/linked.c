/* `linked SHAPE N [lost]` leaves N small linked blocks at exit, which with `lost` nothing holds.
 *
 *   chain   one list
 *   random  one list, whose blocks also point at any other
 *   tree    a balanced binary tree
 *   table   a hash table with two blocks to a chain, on average
 *   aged    such a table, after half of its blocks were replaced in random order */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node {
  struct Node *next, *other;
} Node;

void *volatile root;

static size_t random_below(size_t limit) {
  static uint64_t seed = 1;
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (seed >> 33) % limit;
}

static void *zeros(size_t count, size_t bytes) {
  void *block = calloc(count, bytes);
  if (!block) abort();
  return block;
}

static Node *node_new(Node *next) {
  Node *node = zeros(1, sizeof(Node));
  node->next = next;
  return node;
}

static Node *make_chain(size_t count, bool at_random) {
  Node **nodes = zeros(count, sizeof(Node *));
  Node *newest = NULL;
  for (size_t i = 0; i < count; i++) newest = nodes[i] = node_new(newest);
  for (size_t i = 0; at_random && i < count; i++) nodes[i]->other = nodes[random_below(count)];
  free(nodes);
  return newest;
}

/* With no recursion, which would give each block a stack of its own. The bits of a block's number
 * are its path from the top. */
static Node *make_tree(size_t count) {
  Node *top = NULL;
  for (size_t number = 1; number <= count; number++) {
    Node **link = &top;
    for (size_t bit = ((size_t)1 << (63 - __builtin_clzll(number))) / 2; bit && *link; bit /= 2)
      link = number & bit ? &(*link)->other : &(*link)->next;
    *link = node_new(NULL);
  }
  return top;
}

static void fill(Node **table, size_t chains, size_t count) {
  while (count--) {
    Node **chain = &table[random_below(chains)];
    *chain = node_new(*chain);
  }
}

static Node **make_table(size_t count, bool aged) {
  size_t chains = count / 2 + 1;
  Node **table = zeros(chains, sizeof(Node *));
  fill(table, chains, count);
  size_t freed = 0;
  while (aged && freed < count / 2) {
    Node **chain = &table[random_below(chains)];
    Node *first = *chain;
    if (!first) continue;
    *chain = first->next;
    free(first);
    freed++;
  }
  fill(table, chains, freed);
  return table;
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  const char *shape = argv[1];
  size_t count = strtoul(argv[2], NULL, 10);
  if (strcmp(shape, "tree") == 0)
    root = make_tree(count);
  else if (strcmp(shape, "table") == 0 || strcmp(shape, "aged") == 0)
    root = make_table(count, strcmp(shape, "aged") == 0);
  else
    root = make_chain(count, strcmp(shape, "random") == 0);
  if (argc > 3) root = NULL;
  return 0;
}
