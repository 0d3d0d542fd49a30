/* Sorts millions of things by a number, in linear time. */
#ifndef HEAPLEDGER_BASE_RADIX_SORT_H
#define HEAPLEDGER_BASE_RADIX_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t key;
  uint32_t value;
} __attribute__((packed, aligned(4))) Keyed;

/* Ascending and stable. */
void radix_sort(Keyed *items, size_t count);

/* Ascending, and with next to no memory besides. Equal keys end in no certain order. */
void radix_sort_in_place(Keyed *items, size_t count);

#endif
