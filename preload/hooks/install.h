#ifndef HEAPLEDGER_HOOKS_INSTALL_H
#define HEAPLEDGER_HOOKS_INSTALL_H

/* Follows recording_start(), once every module is loaded and ready to be called. Calls the loader.
 */
void hooks_finish_start(void);

#endif
