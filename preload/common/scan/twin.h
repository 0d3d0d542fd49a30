/* Reads memory from a twin of the process, a copy-on-write clone, while the process runs on.
 *
 * What a twin does not have, or does not have as the process had it, is kept during the pause: the
 * states of pages, the contents of mappings that a fork shares, wipes or leaves out, and the roots
 * that are in no memory. So the scan is the one that a pause of its whole length would have made.
 */
#ifndef HEAPLEDGER_SCAN_TWIN_H
#define HEAPLEDGER_SCAN_TWIN_H

#include "common/scan/state.h"

/* Call it in the pause, once the mappings are known. If it returns true the process may run on,
 * and otherwise the outcome says why not. */
bool twin_take_over(Scanner *scan);

/* Fails the scan unless the twin has stayed whole. */
void twin_confirm(Scanner *scan);
void twin_release(Scanner *scan);

#endif
