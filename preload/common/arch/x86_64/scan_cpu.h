/* Where glibc keeps a thread's descriptor on x86-64: at the thread pointer. */
#ifndef HEAPLEDGER_ARCH_SCAN_CPU_H
#define HEAPLEDGER_ARCH_SCAN_CPU_H

#include "common/arch/scan.h"

enum {
  REGISTER_FILE_BYTES = 4096,
  THREAD_VECTOR_OFFSET = 0x8, /* `dtv`, from the thread pointer. */
  /* glibc's thread descriptor starts so far below the thread pointer, depending on the release. */
  DESCRIPTOR_LEAST_DEPTH = 0,
  DESCRIPTOR_MOST_DEPTH = 0,
  DESCRIPTOR_ALIGNMENT = 64,
  DESCRIPTOR_SELF_OFFSET = 0x10, /* A word that points into the descriptor, */
  DESCRIPTOR_SELF_TARGET = 0,    /* at this offset. */
  DESCRIPTOR_LIST_OFFSET = 0x2c0,
  DESCRIPTOR_TID_OFFSET = 0x2d0,
  DESCRIPTOR_FUTEX_OFFSET = 0x2e8, /* `robust_head.futex_offset` */
  DESCRIPTOR_STATE_OFFSET = 0x308, /* `cancelhandling` */
};

#endif
