/* The memory that the masking works in. */
#ifndef HEAPLEDGER_MASKING_STATE_H
#define HEAPLEDGER_MASKING_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_ARGUMENT_BYTES = 8192 }; /* A longer command line is cut. */

/* Only as much of it is touched as the command line needs. */
typedef struct {
  char line[MAX_ARGUMENT_BYTES];       /* The arguments, each with its NUL. */
  char words[MAX_ARGUMENT_BYTES];      /* A copy, which loses its quotes as it is taken apart. */
  uint16_t origin[MAX_ARGUMENT_BYTES]; /* Where in `line` each byte of that came from. */
  bool hidden[MAX_ARGUMENT_BYTES];     /* For each byte of `line`. */
  char masked[MAX_ARGUMENT_BYTES];
} Masking;

#endif
