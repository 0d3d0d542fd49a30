/* Finds what lies at an offset of a type. */
#include "types/store.h"

enum { DEEPEST_MEMBER = 64 }; /* Damaged types can contain themselves. */

/* Where a descent stands. */
typedef struct {
  Type *type;
  uint64_t offset;
  int depth;
} Place;

static const Slot NO_SLOT = {0};

static Slot find_slot(Place place);

static Slot slot_in(Place outer, const Member *member) { // NOLINT(misc-no-recursion)
  Slot slot = find_slot((Place){member->type, outer.offset - member->offset, outer.depth + 1});
  if (!member->name) return slot;
  Types *types = outer.type->types;
  if (!slot.link && outer.type->name)
    slot.link = types_format(types, "%s::%s", outer.type->name, member->name);
  slot.field = slot.field ? types_format(types, "%s%s.%s", member->name,
                                         slot.starts_in_element ? "[]" : "", slot.field)
                          : member->name;
  slot.starts_in_element = false;
  return slot;
}

/* An empty class may share its place with the member that has the word. */
static Slot slot_of_record(Place place) { // NOLINT(misc-no-recursion)
  const GArray *members = place.type->members;
  for (guint i = members ? members->len : 0; i-- > 0;) {
    const Member *member = &g_array_index(members, Member, i);
    if (member->offset > place.offset) continue;
    const Type *type = type_open(member->type);
    if (type->bytes && type->bytes < sizeof(uint64_t)) continue;
    bool is_last_hope = !type->bytes && i + 1 == members->len;
    if (place.offset - member->offset < type->bytes + type->spare_bytes ||
        (is_last_hope && type->kind == TYPE_PLAIN))
      return slot_in(place, member);
  }
  return NO_SLOT;
}

/* Which member is in use was not recorded. All that have a pointer there must agree. */
static Slot slot_of_choice(Place place) { // NOLINT(misc-no-recursion)
  Slot found = NO_SLOT;
  const GArray *members = place.type->members;
  for (guint i = 0; members && i < members->len; i++) {
    const Member *member = &g_array_index(members, Member, i);
    if (member->offset > place.offset || !place.type->types->steps_left) continue;
    Slot slot = slot_in(place, member);
    if (!slot_is_pointer(&slot)) continue;
    if (slot_is_pointer(&found) && (slot.target != found.target || slot.flags != found.flags))
      return (Slot){.flags = SLOT_IS_UNTYPED};
    if (slot_is_pointer(&found) && slot.field != found.field)
      slot = (Slot){slot.target, slot.flags, .ends_in_element = slot.ends_in_element};
    found = slot;
  }
  return place.type->types->steps_left ? found : (Slot){.flags = SLOT_IS_UNTYPED};
}

static Slot in_element(Slot slot) {
  slot.starts_in_element = true;
  slot.ends_in_element |= !slot.field;
  return slot;
}

static Slot slot_of_array(Place place) { // NOLINT(misc-no-recursion)
  Type *element = type_open(place.type->target);
  if (!element || !element->bytes) return NO_SLOT;
  return in_element(find_slot((Place){element, place.offset % element->bytes, place.depth + 1}));
}

static Slot slot_of_pointer(Place place) {
  Type *target = type_open(place.type->target);
  if (place.offset) return NO_SLOT;
  return target && target->bytes ? (Slot){target, .flags = 0} : (Slot){.flags = SLOT_IS_UNTYPED};
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_MEMBER bounds it.
static Slot find_slot(Place place) {
  Type *type = type_open(place.type);
  if (place.depth > DEEPEST_MEMBER || !type->types->steps_left ||
      place.offset >= type->bytes + type->spare_bytes)
    return NO_SLOT;
  type->types->steps_left--;
  Slot slot = NO_SLOT;
  switch (type->kind) {
  case TYPE_POINTER: slot = slot_of_pointer(place); break;
  case TYPE_ARRAY: slot = slot_of_array(place); break;
  case TYPE_RECORD: slot = slot_of_record(place); break;
  case TYPE_CHOICE: slot = slot_of_choice(place); break;
  default: slot.flags = type->flags & TYPE_IS_SCALAR ? 0 : SLOT_IS_UNTYPED;
  }
  /* A member of the program's is not the pointer of a container around it. */
  if (!slot.field) slot.flags |= type->flags & TYPE_POINTER_FLAGS;
  return type->flags & TYPE_IS_CONTAINER ? in_element(slot) : slot;
}

const Slot *type_slot(Type *type, uint64_t offset) {
  enum { MOST_STEPS = 1 << 16, MOST_REMEMBERED = 1 << 12 };
  if (!type->slots) type->slots = g_hash_table_new(NULL, NULL);
  const Slot *known = g_hash_table_lookup(type->slots, GSIZE_TO_POINTER(offset));
  if (known) return known;
  type->types->steps_left = MOST_STEPS;
  known = types_intern_slot(type->types, find_slot((Place){type, offset, 0}));
  if (g_hash_table_size(type->slots) < MOST_REMEMBERED)
    g_hash_table_insert(type->slots, GSIZE_TO_POINTER(offset), (void *)known);
  return known;
}
