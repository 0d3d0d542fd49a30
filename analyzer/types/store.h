/* The state behind types.h, for this folder only. */
#ifndef HEAPLEDGER_TYPES_STORE_H
#define HEAPLEDGER_TYPES_STORE_H

#include "code/code.h"
#include "types/type.h"

struct Types {
  Symbolizer *symbolizer;
  GPtrArray *all;          /* Type *, by id less one. */
  GHashTable *by_die;      /* The address of a DIE -> Type * */
  GHashTable *slots;       /* The set of all Slot *. */
  GHashTable *answers;     /* A question, as text -> Answer * */
  GHashTable *packed;      /* The same from packs. */
  GHashTable *directories; /* The set of those that were searched for a pack. */
  GHashTable *finders;     /* DebugInfo * -> Finder * */
  Code *code;              /* With the next, as last given to types_expect(). */
  StackId expected;
  unsigned steps_left; /* Of the search for one slot. */
};

typedef struct {
  Type *type;
  uint32_t detail;
} Answer;

/* A new type like `model`, which is open. */
Type *types_add(Types *types, Type model);
void type_add_member(Type *type, Member member);

/* An interned string. */
const char *types_format(Types *types, const char *format, ...) G_GNUC_PRINTF(2, 3);

const Slot *types_intern_slot(Types *types, Slot slot);

#endif
