#include "python/back_doors.h"

#include "python/allocator.h"
#include "python/regulars.h"

enum {
  LONGEST_LIST = 100,
  MARKED_FULL = 1 << 20, /* A bit of the length. Floats are still taken from a list that has it. */
  FLOATS_TO_FILL = 128,
  FIRST_WHILE = 8192, /* In floats. */
  MOST_SEARCHES = 16,
  STATE_BYTES = 16 << 10, /* Of 3.10's, which is far longer. */
};

int32_t *_Atomic back_doors[DOORS];
_Atomic int32_t settled_keys;

static PythonList shapes[DOORS];

static struct {
  int32_t *length; /* The candidate, or NULL. */
  uintptr_t shown; /* Inverted, so as not to hold it. */
  unsigned count;
} searches[DOORS];

/* Interpreters with a GIL of their own only read these. */
static uint64_t floats_left, whiles;

static bool is_in_main_interpreter(void) {
  void *thread = python.call.own_thread();
  return thread && python.call.interpreter_of(thread) == python.call.main_interpreter();
}

/* Where the list has its next object. An array must not be empty. */
static uintptr_t *top_of(Door door, int32_t *length, int32_t count) {
  uintptr_t *start = (uintptr_t *)((char *)length + shapes[door].start);
  return shapes[door].is_array ? start + count - 1 : start;
}

/* ---- Finding --------------------------------------------------------------------------------- */

static bool shows(Door door, int32_t *length, uintptr_t object) {
  int32_t count = *length;
  return count > 0 && count <= LONGEST_LIST && *top_of(door, length, count) == object;
}

/* From 3.11 the main interpreter's state is the end of _PyRuntime. */
static int32_t *search(Door door, uintptr_t object) {
  enum { MARGIN = LONGEST_LIST * sizeof(uintptr_t) };
  uintptr_t start = (uintptr_t)python.call.main_interpreter();
  uintptr_t end = span_has(python.runtime, start) ? python.runtime.start + python.runtime.bytes
                                                  : start + STATE_BYTES;
  for (uintptr_t at = start; at + sizeof at + (shapes[door].is_array ? MARGIN : 0) < end;
       at += sizeof at) {
    int32_t *length = (int32_t *)(at - shapes[door].start);
    if ((uintptr_t)length >= start && shows(door, length, object)) return length;
  }
  return NULL;
}

void back_door_seek(Door door, uintptr_t object) {
  const PythonLayout *layout = python.layout;
  if (!layout || searches[door].count == MOST_SEARCHES || python_has_debug_hooks) return;
  PythonList shape = door == DOOR_FLOATS ? layout->floats : layout->keys;
  if (!shape.start || *python.finalizing || !python_real.objects.malloc ||
      !is_in_main_interpreter())
    return;
  shapes[door] = shape;
  if (!searches[door].length || !shows(door, searches[door].length, object)) {
    searches[door].count++;
    searches[door].length = search(door, object);
    searches[door].shown = ~object;
  } else if (searches[door].shown != ~object) {
    back_doors[door] = searches[door].length;
  }
}

void back_doors_forget(void) {
  int32_t *floats = back_doors[DOOR_FLOATS];
  for (Door door = 0; door < DOORS; door++) {
    back_doors[door] = searches[door].length = NULL;
    searches[door].count = 0;
  }
  floats_left = whiles = 0;
  if (floats && *floats > 0) *floats &= ~MARKED_FULL;
}

/* ---- Tending --------------------------------------------------------------------------------- */

/* Before 3.14 a full collection empties the list, and so takes the mark off. */
void back_doors_note_float(void) {
  static bool is_marked;
  int32_t *length = back_doors[DOOR_FLOATS];
  if (!length || *top_of(DOOR_FLOATS, length, 0) || !is_in_main_interpreter()) return;
  if (!floats_left--) {
    is_marked = whiles && !is_marked;
    whiles += !is_marked;
    floats_left = is_marked ? whiles * FIRST_WHILE : FLOATS_TO_FILL;
  }
  *length = is_marked ? MARKED_FULL : 0;
}

void *back_doors_take_keys(void) {
  int32_t *length = back_doors[DOOR_KEYS];
  int32_t count = length ? *length : 0;
  atomic_store_explicit(&settled_keys, count, memory_order_relaxed);
  if (count <= 0) return NULL;
  uintptr_t *top = top_of(DOOR_KEYS, length, count), keys = *top;
  if (regulars_have(keys) || !is_in_main_interpreter() || regulars_admit(keys)) return NULL;
  if (!shapes[DOOR_KEYS].is_array) *top = *(const uintptr_t *)keys;
  *length = count - 1;
  return (void *)keys;
}
