/* Ends with many live blocks, in lists of 1,000. One list in ten is lost. usage: hoard BLOCKS */
#include <stdlib.h>

enum { LIST_BLOCKS = 1000, LOSE_EVERY = 10 };

typedef struct Node {
  struct Node *next, *next_list;
} Node;

Node *lists;

__attribute__((noinline)) static Node *build_list(void) {
  Node *head = NULL;
  for (int i = 0; i < LIST_BLOCKS; i++) {
    Node *node = calloc(1, sizeof *node + i % 5 * 8);
    node->next = head;
    head = node;
  }
  return head;
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  for (long i = 0, count = atol(argv[1]) / LIST_BLOCKS; i < count; i++) {
    Node *volatile list = build_list();
    if (i % LOSE_EVERY == 0) continue;
    list->next_list = lists;
    lists = list;
  }
  return 0;
}
