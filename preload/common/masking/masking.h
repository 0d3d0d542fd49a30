/* Takes passwords and tokens out of a command line. The recorder does so before it writes one, and
 * the analyzer when it reads one. It allocates nothing, and needs no locale. */
#ifndef HEAPLEDGER_MASKING_MASKING_H
#define HEAPLEDGER_MASKING_MASKING_H

#include "common/masking/state.h"

/* Fills `masked` with the arguments, each with its NUL and with *** for each secret, and returns
 * their size. `arguments` ends with NULL. */
size_t mask_arguments(Masking *masking, char *const *arguments);

#endif
