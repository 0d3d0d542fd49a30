/* An input of the `folded` target is this, and then the content of the fold's two files. */
#ifndef HEAPLEDGER_TESTS_FUZZ_FOLDED_H
#define HEAPLEDGER_TESTS_FUZZ_FOLDED_H

#include <stdint.h>

typedef struct {
  uint32_t main_bytes;
  uint32_t list_offset; /* The list goes from here to the end of the main file. */
  uint32_t report;
} FoldedInput;

#endif
