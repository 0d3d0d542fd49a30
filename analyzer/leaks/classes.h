/* The C++ class of each block that begins with a vtable's pointer. */
#ifndef HEAPLEDGER_LEAKS_CLASSES_H
#define HEAPLEDGER_LEAKS_CLASSES_H

#include "leaks/roots.h"
#include "types/types.h"

typedef struct {
  const ScanVtable *vtable;
  uint64_t least_bytes; /* Of its blocks. class_describe() may learn that the class has fewer. */

  /* Set by class_describe(). Each may be NULL. */
  const char *name; /* That of its smallest blocks: "{CLASS, ...}" if its size is not known. */
  Type *type;
  bool is_described;
} Class;

/* It is valid for as long as the layout. */
typedef struct {
  Class *all;
  uint16_t *numbers; /* By block: from 1, or 0. NULL if no block has one. */
} Classes;

Classes classes_find(const ScanLayout *layout, const BlockIndex *index);
void classes_clear(Classes *classes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Classes, classes_clear)

/* NULL if it has none. */
static inline Class *class_of(const Classes *classes, uint32_t block) {
  return classes->numbers && classes->numbers[block] ? &classes->all[classes->numbers[block] - 1]
                                                     : NULL;
}

void class_describe(Class *class, Analysis *analysis, RootMap *root_map);

#endif
