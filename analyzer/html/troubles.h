/* Each process's part in what the whole recording lost, and in what grew. */
#ifndef HEAPLEDGER_HTML_TROUBLES_H
#define HEAPLEDGER_HTML_TROUBLES_H

#include "summary/overview.h"

typedef struct {
  uint64_t lost_bytes, grown_bytes;
} ProcessTrouble;

/* By upid. The caller frees them. */
ProcessTrouble *troubles_by_process(const Overview *overview);

#endif
