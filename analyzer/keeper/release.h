/* Gives back the space of what a fold has taken in. Readers ignore those bytes already, so it may
 * be stopped at any step, and done again. */
#ifndef HEAPLEDGER_KEEPER_RELEASE_H
#define HEAPLEDGER_KEEPER_RELEASE_H

#include "read/folded.h"

/* Whoever still reads an earlier generation may lose events by it, and will then say so. */
void release_folded_files(const Folded *folded);

#endif
