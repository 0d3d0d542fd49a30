/* The thresholds of glibc's malloc, which it keeps in `mp_`. */
#ifndef HEAPLEDGER_SCAN_MALLOC_SETTINGS_H
#define HEAPLEDGER_SCAN_MALLOC_SETTINGS_H

#include "common/scan/peek.h"

/* Emits them if libc's `data` holds them in a known layout. */
void malloc_settings_emit(Peek *memory, const Mapping *data);

#endif
