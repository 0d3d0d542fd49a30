/* A server's only pointer to a connection may be the one that it gave to epoll_ctl(). */
#ifndef HEAPLEDGER_SCAN_EPOLL_H
#define HEAPLEDGER_SCAN_EPOLL_H

#include "common/scan/state.h"

void epoll_sets_emit(Scanner *scan);

/* Reads the sets for a later epoll_sets_emit(), once a twin is made. False if memory is short. */
bool epoll_sets_keep(Scanner *scan);

#endif
