/* `linked chain|lost|random N` leaves N small blocks in one list at exit. With `lost` nothing holds
 * the list, and with `random` each block also points at any other. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node {
  struct Node *next, *other;
} Node;

Node *volatile newest;

static void link_at_random(Node **nodes, size_t count) {
  uint64_t seed = 1;
  for (size_t i = 0; i < count; i++) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    nodes[i]->other = nodes[(seed >> 33) % count];
  }
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  size_t count = strtoul(argv[2], NULL, 10);
  Node **nodes = calloc(count, sizeof(Node *));
  if (!nodes) abort();
  for (size_t i = 0; i < count; i++) {
    nodes[i] = calloc(1, sizeof(Node));
    if (!nodes[i]) abort();
    nodes[i]->next = newest;
    newest = nodes[i];
  }
  if (strcmp(argv[1], "random") == 0) link_at_random(nodes, count);
  if (strcmp(argv[1], "lost") == 0) newest = NULL;
  free(nodes);
  return 0;
}
