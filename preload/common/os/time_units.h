#ifndef HEAPLEDGER_OS_TIME_UNITS_H
#define HEAPLEDGER_OS_TIME_UNITS_H

#include <stdint.h>

enum { NS_PER_US = 1000, NS_PER_MS = 1000000 };
#define NS_PER_SECOND INT64_C(1000000000) /* Three seconds would overflow an int. */

#endif
