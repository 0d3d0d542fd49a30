/* Calls the API wrongly in every way, and checks that errno survives. */
#include "heapledger.h"

#include <errno.h>
#include <stdlib.h>

enum { ODD = 1, EVEN = 2, UNDECLARED = 77, DEEP = 70 };

void *volatile kept[4];

static void nest_too_deeply(void) {
  for (unsigned i = 0; i < DEEP; i++) heapledger_category_push(i % 2 ? ODD : EVEN);
  for (unsigned i = 1; i < DEEP; i++) heapledger_category_pop();
  kept[2] = malloc(1003);
  heapledger_category_pop();
}

static void recurse(void) {
  for (int i = 0; i < 100000; i++) heapledger_category_push(ODD);
  for (int i = 0; i < 100000; i++) heapledger_category_pop();
}

static void pass_bad_arguments(void) {
  heapledger_category_declare(ODD, 0, "Again");
  heapledger_category_declare(0, 0, "Zero");
  heapledger_category_declare(3, 0, NULL);
  heapledger_mark(NULL);
  heapledger_heap_free(HEAPLEDGER_MALLOC_HEAP, kept[0]);
  heapledger_heap_reset(HEAPLEDGER_MALLOC_HEAP);
  heapledger_heap_allocate(999, kept[0], 5);
}

int main(void) {
  heapledger_category_declare(ODD, 0, "Odd");
  heapledger_category_declare(EVEN, 0, "Even");
  kept[0] = malloc(1001);
  errno = EDOM;
  heapledger_category_pop();
  heapledger_label_pop();
  heapledger_scope_end();
  pass_bad_arguments();
  heapledger_start();
  heapledger_flush();
  heapledger_snapshot();
  if (errno != EDOM) return 1;

  heapledger_category_push(UNDECLARED);
  kept[1] = malloc(1002);
  heapledger_category_pop();
  nest_too_deeply();
  recurse();
  kept[3] = malloc(1004);
  return 0;
}
