#include "base/radix_sort.h"

#include "base/vector.h"

#include <stdbool.h>
#include <string.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, MOST_COPIED = 1 << 16, LOOKAHEAD = 8 };

static void distribute(const Keyed *from, Keyed *to, size_t count, unsigned shift) {
  size_t places[DIGITS + 1] = {0};
  for (size_t i = 0; i < count; i++) places[(from[i].key >> shift) % DIGITS + 1]++;
  for (size_t digit = 1; digit < DIGITS; digit++) places[digit] += places[digit - 1];
  for (size_t i = 0; i < count; i++) to[places[(from[i].key >> shift) % DIGITS]++] = from[i];
}

/* The bits in which the keys differ, or none if they are in order already. */
static uint64_t bits_to_sort(const Keyed *items, size_t count) {
  uint64_t bits = 0;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    bits |= items[i].key ^ items[0].key;
    sorted &= items[i - 1].key <= items[i].key;
  }
  return sorted ? 0 : bits;
}

void radix_sort(Keyed *items, size_t count) {
  uint64_t bits = bits_to_sort(items, count);
  if (!bits) return;
  g_auto(Vector) spare = {0};
  vector_reserve(&spare, count, sizeof *items);
  Keyed *from = items;
  while (bits) {
    unsigned shift = (unsigned)__builtin_ctzll(bits);
    Keyed *to = from == items ? spare.items : items;
    distribute(from, to, count, shift);
    from = to;
    bits &= ~((uint64_t)(DIGITS - 1) << shift);
  }
  if (from != items) memcpy(items, from, count * sizeof *items);
}

/* Swaps each item into the part for its digit. `ends` gets where those end. */
static void partition(Keyed *items, size_t count, unsigned shift, size_t *ends) {
  size_t next[DIGITS];
  for (size_t i = 0; i < count; i++) ends[(items[i].key >> shift) % DIGITS]++;
  for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++]) {
    next[digit] = start;
    ends[digit] += start;
  }
  for (size_t digit = 0; digit < DIGITS; digit++)
    while (next[digit] < ends[digit]) {
      Keyed item = items[next[digit]];
      for (size_t own; (own = (item.key >> shift) % DIGITS) != digit;) {
        Keyed displaced = items[next[own]];
        items[next[own]++] = item;
        __builtin_prefetch(&items[next[own]] + LOOKAHEAD);
        item = displaced;
      }
      items[next[digit]++] = item;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each level takes a digit off the keys. */
void radix_sort_in_place(Keyed *items, size_t count) {
  if (count <= MOST_COPIED) {
    radix_sort(items, count);
    return;
  }
  uint64_t bits = bits_to_sort(items, count);
  if (!bits) return;
  size_t ends[DIGITS] = {0};
  partition(items, count, MAX(g_bit_storage(bits), DIGIT_BITS) - DIGIT_BITS, ends);
  for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++])
    radix_sort_in_place(items + start, ends[digit] - start);
}
