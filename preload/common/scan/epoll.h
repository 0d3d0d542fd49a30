/* A server's only pointer to a connection may be the one that it gave to epoll_ctl(). */
#ifndef HEAPLEDGER_SCAN_EPOLL_H
#define HEAPLEDGER_SCAN_EPOLL_H

#include "common/scan/state.h"

/* Emits the pointers in the epoll sets of the thread `tid`. */
void epoll_sets_emit(Scanner *scan, int tid);

#endif
