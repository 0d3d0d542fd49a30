/* Asks debuginfod servers for the files of a module. */
#ifndef HEAPLEDGER_SYMBOLS_DEBUGINFOD_H
#define HEAPLEDGER_SYMBOLS_DEBUGINFOD_H

#include <stddef.h>
#include <stdint.h>

/* Why no server can be asked, as a sentence, or NULL if one can. */
const char *debuginfod_obstacle(void);

/* Downloads a debug file from the servers in DEBUGINFOD_URLS, unless the client has it cached.
 * Returns its path, to g_free, or NULL. */
char *debuginfod_fetch(const uint8_t *build_id, size_t bytes);

#endif
