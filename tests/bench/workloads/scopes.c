/* Opens and closes one kind of scope of heapledger.h: scopes category|label|timed COUNT */
#include "heapledger.h"

#include <stdlib.h>

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  char kind = argv[1][0];
  heapledger_category_declare(1, HEAPLEDGER_NO_CATEGORY, "Work");
  for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
    if (kind == 'c') {
      heapledger_category_push(1);
      heapledger_category_pop();
    } else if (kind == 'l') {
      heapledger_label_push("work");
      heapledger_label_pop();
    } else {
      heapledger_scope_begin("work");
      heapledger_scope_end();
    }
    __asm__ volatile("" ::: "memory"); /* Keeps the test of each call inside the loop. */
  }
  return 0;
}
