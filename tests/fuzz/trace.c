/* The input is a trace file as it is: this tries labels, frames and the search after damage. */
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_write("1.1.lz4", data, size);
  fuzz_report("1.1.lz4", size);
  return 0;
}
