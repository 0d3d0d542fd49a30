/* The hook of every entry point that is not exported by name: an allocator's own, and those that
 * are built into a module. Exporting them would tell libraries that the allocator is there. */
#ifndef HEAPLEDGER_HOOKS_GATES_H
#define HEAPLEDGER_HOOKS_GATES_H

#include "common/os/compiler.h"

/* GATE_COUNT functions. Gate N stands for diverted[N]. */
extern HIDDEN const char gates[];

#endif
