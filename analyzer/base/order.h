/* The comparison that sort functions are made of. */
#ifndef HEAPLEDGER_BASE_ORDER_H
#define HEAPLEDGER_BASE_ORDER_H

/* -1, 0 or 1, as `a` is below, equal to or above `b`. Each is evaluated twice. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

#endif
