/* Asks for a snapshot, and later holds a block only from one that was not recorded. */
#include "heapledger.h"
#include "truth.h"

void **unrecorded;

SITE void drop_block(void) { filled(80); }
SITE void keep_in_unrecorded(void) { *unrecorded = filled(304); }

int main(void) {
  drop_block();
  scrub_stack();
  heapledger_snapshot();
  heapledger_stop();
  unrecorded = zeroed(64);
  heapledger_start();
  keep_in_unrecorded();
  scrub_stack();
  return 0;
}
