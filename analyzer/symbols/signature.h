/* What a function's declaration says about the memory that it hands out. */
#ifndef HEAPLEDGER_SYMBOLS_SIGNATURE_H
#define HEAPLEDGER_SYMBOLS_SIGNATURE_H

#include "symbols/symbolizer.h"

#include <elfutils/libdw.h>

/* `function` is a subprogram or an inlined call. */
Signature signature_of(Dwarf_Die function);

#endif
