#include "python/free_lists.h"

#include "python/back_doors.h"
#include "python/regulars.h"

#include <string.h>

enum {
  TYPE_WORDS = 51, /* No version's PyTypeObject is shorter. */
  /* CPython defers the destruction of deeply nested containers, but only where their type has its
   * own destructor. A regular's has ours. */
  MOST_NESTED_REGULARS = 8,
};

/* A destructor frees an object of any type but its very own, so it is shown a stand-in. */
typedef struct {
  Destructor *real;
  uintptr_t stand_in[2 * TYPE_WORDS]; /* Fields that later versions add are 0. */
} Kind;

static Kind kinds[REUSED_TYPES];

Regulars regulars;

ALWAYS_INLINE uintptr_t *field(uintptr_t object, size_t offset) {
  return (uintptr_t *)(object + offset);
}

/* Returns whether CPython was free to keep it. */
ALWAYS_INLINE bool destroy(ReusedType which, uintptr_t object, bool must_keep_type) {
  Kind *kind = &kinds[which];
  uintptr_t *type = field(object, PYTHON_OBJECT_TYPE), own_type = python.reused_types[which];
  if (unlikely(*type != own_type)) {
    /* A subtype in C has inherited the wrapper, and with it would lose the deferring. */
    if (*destructor_of(*type) == *destructor_of(own_type) && *destructor_of(*type) != kind->real)
      *destructor_of(*type) = kind->real;
  } else if (must_keep_type ||
             (this_thread.nested_regulars < MOST_NESTED_REGULARS && regulars_admit(object))) {
    uint8_t nested = this_thread.nested_regulars++;
    kind->real((void *)object);
    this_thread.nested_regulars = nested;
    return true;
  } else {
    *type = (uintptr_t)kind->stand_in;
  }
  kind->real((void *)object);
  return false;
}

/* The smallest tables of keys have a list of their own. A dying one is made to look smaller yet.
 * Before 3.11 its size also says where its entries begin. Returns whether it is let in. */
static bool screen_keys(uintptr_t keys, bool is_old) {
  enum { SMALLEST = 8, LOG2_SMALLEST = 3, OLD_ENTRY_BYTES = 24 };
  uintptr_t *size = field(keys, PYTHON_KEYS_SIZE);
  bool is_smallest = is_old ? *size == SMALLEST : *(uint8_t *)size == LOG2_SMALLEST;
  if (!is_smallest || *field(keys, PYTHON_REFERENCES) != 1) return false;
  if (regulars_admit(keys)) return is_old || ((const uint8_t *)keys)[PYTHON_KEYS_ONLY_TEXT];
  *(uint8_t *)size = 0;
  char *indices = (char *)field(keys, PYTHON_OLD_KEYS_INDICES);
  if (is_old)
    memmove(indices, indices + SMALLEST, *field(keys, PYTHON_OLD_KEYS_COUNT) * OLD_ENTRY_BYTES);
  return false;
}

static unsigned minor;

/* From 3.12 a dictionary can have watchers, which may bring it back to life. */
static void destroy_dict(void *object) {
  uintptr_t dict = (uintptr_t)object, keys = *field(dict, PYTHON_DICT_KEYS);
  bool is_watched = minor >= 12 && (uint8_t)*field(dict, PYTHON_DICT_WATCHERS);
  bool keeps_keys =
      !is_watched && keys && !*field(dict, PYTHON_DICT_VALUES) && screen_keys(keys, minor < 11);
  destroy(REUSED_DICT, dict, is_watched);
  if (keeps_keys && unlikely(!back_door_is_known(DOOR_KEYS))) back_door_seek(DOOR_KEYS, keys);
}

/* The empty one is static, and outlives its destructor. */
static void destroy_tuple(void *tuple) {
  destroy(REUSED_TUPLE, (uintptr_t)tuple, !*field((uintptr_t)tuple, PYTHON_OBJECT_LENGTH));
}

static void destroy_list(void *list) { destroy(REUSED_LIST, (uintptr_t)list, false); }

static void destroy_float(void *number) {
  if (destroy(REUSED_FLOAT, (uintptr_t)number, false) && unlikely(!back_door_is_known(DOOR_FLOATS)))
    back_door_seek(DOOR_FLOATS, (uintptr_t)number);
}

static Destructor *const wrappers[REUSED_TYPES] = {[REUSED_TUPLE] = destroy_tuple,
                                                   [REUSED_LIST] = destroy_list,
                                                   [REUSED_DICT] = destroy_dict,
                                                   [REUSED_FLOAT] = destroy_float};

void free_lists_watch(void) {
  minor = python.layout->minor;
  regulars.taken_on = regulars.turned_away = 0;
  back_doors_forget();
  for (ReusedType which = 0; which < REUSED_TYPES; which++) {
    uintptr_t type = python.reused_types[which];
    Kind *kind = &kinds[which];
    if (!type || !python.call.free_object || *destructor_of(type) == wrappers[which]) continue;
    memcpy(kind->stand_in, (const void *)type, TYPE_WORDS * sizeof(uintptr_t));
    /* A float inherits this only as the interpreter starts. */
    uintptr_t *free_object = field((uintptr_t)kind->stand_in, PYTHON_TYPE_FREE);
    if (!*free_object) *free_object = (uintptr_t)python.call.free_object;
    destructor_wrap(type, wrappers[which], &kind->real);
  }
}

void free_lists_unwatch(void) {
  back_doors_forget();
  for (ReusedType which = 0; which < REUSED_TYPES; which++)
    if (python.reused_types[which])
      destructor_unwrap(python.reused_types[which], wrappers[which], kinds[which].real);
}
