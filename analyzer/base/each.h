/* The loop over a GArray. */
#ifndef HEAPLEDGER_BASE_EACH_H
#define HEAPLEDGER_BASE_EACH_H

#include <glib.h>

/* `item` points to each element in turn. The array must not grow or shrink meanwhile. */
#define FOR_EACH_IN(Type, item, array)                                                             \
  for (Type *item = (array)->len ? (Type *)(void *)(array)->data : NULL,                           \
            *item##_end = item ? item + (array)->len : NULL;                                       \
       item != item##_end; item++)

#endif
