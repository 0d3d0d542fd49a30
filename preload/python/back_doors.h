/* Two free lists are also fed past the destructors that python/free_lists.h wraps: from 3.11 by the
 * floats within a calculation, and always by the smallest table of keys that a dictionary outgrows
 * or clears. So these lists of the main interpreter are tended directly.
 *
 * - Keys that are no regular are taken off their list at the allocator's next call, and freed.
 * - Floats never reach the allocator while their list lasts. Once it has run dry more often than a
 *   steady program needs to fill it, it is marked as full for a while, so every float is allocated
 *   by its own line. The nth such while is n times the first. So a steady program is soon left
 *   alone, and of F floats about 2 sqrt(F) can have the stack of another line.
 *
 * No header says where the lists are, and patch releases move them. Each is found as the place in
 * the interpreter's state that shows the very object that was just freed, twice running. */
#ifndef HEAPLEDGER_PYTHON_BACK_DOORS_H
#define HEAPLEDGER_PYTHON_BACK_DOORS_H

#include "python/cpython.h"

typedef enum { DOOR_FLOATS, DOOR_KEYS, DOORS } Door;

enum { PYTHON_FLOAT_BYTES = 24 };

/* Where each list has its length, or NULL. */
extern HIDDEN int32_t *_Atomic back_doors[DOORS];

/* The caller has the GIL, and a destructor has just been free to put `object` in that list. */
void back_door_seek(Door door, uintptr_t object);
ALWAYS_INLINE bool back_door_is_known(Door door) {
  return atomic_load_explicit(&back_doors[door], memory_order_relaxed);
}

/* Leaves the lists as CPython would have them. They are then sought anew. */
void back_doors_forget(void);

/* The rest is for the allocator's hooks. */

/* For each request of a float's size. */
void back_doors_note_float(void);

/* The length of the list of keys when it was last found in order. */
extern HIDDEN _Atomic int32_t settled_keys;

/* A table that is outgrown comes just after an allocation, so the length has always changed. */
ALWAYS_INLINE bool back_doors_have_keys(void) {
  const int32_t *length = atomic_load_explicit(&back_doors[DOOR_KEYS], memory_order_relaxed);
  return likely(length) &&
         unlikely(*length != atomic_load_explicit(&settled_keys, memory_order_relaxed));
}

/* A table that the caller must free, or NULL. */
void *back_doors_take_keys(void);

#endif
