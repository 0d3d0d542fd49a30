/* Starts a recording's keeper (see keeper/keeper.h) where no program can tell that it is there: it
 * is nobody's child to wait for, and has none of our descriptors, no terminal and its own process
 * group. Call these while there is only one thread. If they fail, the recording has no keeper. */
#ifndef HEAPLEDGER_KEEPER_START_H
#define HEAPLEDGER_KEEPER_START_H

#include <stdint.h>

/* For processes that are being recorded into `path` already. They may be anyone's, in any
 * namespace. It takes --keep from them, and leaves when the last has ended or stopped recording. */
void keeper_start(const char *path);

/* For the program that this process is about to become. `directory` is `path`, opened, and `keep`
 * is as in Settings. */
void keeper_start_beside(int directory, const char *path, uint64_t keep);

#endif
