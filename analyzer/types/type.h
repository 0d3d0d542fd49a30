/* What matters of a type for following pointers: its name, its size, and where it has which
 * pointer. The insides of standard containers are already folded. See docs/types.md. */
#ifndef HEAPLEDGER_TYPES_TYPE_H
#define HEAPLEDGER_TYPES_TYPE_H

#include "symbols/debug_info.h"

/* Packs store these two. */
typedef enum {
  TYPE_PLAIN, /* Nothing is known of any pointer in it. So is a union of the program's. */
  TYPE_POINTER,
  TYPE_ARRAY,
  TYPE_RECORD,
  TYPE_CHOICE, /* Any one of its members: a Rust enum, or a union of the standard library. */
  TYPE_KIND_COUNT,
} TypeKind;

typedef enum {
  /* These hold for all pointers inside it. */
  TYPE_IS_CONTAINER = 1 << 0, /* They lead to its elements. */
  TYPE_IS_TABLE = 1 << 1,     /* They point behind the elements, as in Rust's HashMap. */
  TYPE_IS_LINK = 1 << 2,      /* They join a container's nodes. */
  TYPE_IS_WEAK = 1 << 3,      /* They own nothing. */
  TYPE_IS_VTABLE = 1 << 4,
  TYPE_IS_RUSTS = 1 << 5,
  TYPE_POINTER_FLAGS = (1 << 6) - 1,

  TYPE_IS_POLYMORPHIC = 1 << 6,
  TYPE_IS_NODE = 1 << 7, /* A library's wrapping of one value, whose name it has. */
  TYPE_IS_SCALAR = 1 << 8,
  TYPE_IS_CHAINED = 1 << 9, /* It has a pointer to its own kind. */
} TypeFlags;

typedef struct Type Type;
typedef struct Types Types;

typedef struct {
  const char *name; /* NULL if it is no word of the program's: a base class, or a library's. */
  uint64_t offset;
  Type *type;
} Member;

/* Call type_open() before you read one. Its strings are the symbolizer's. */
struct Type {
  uint32_t id; /* From 1. */
  TypeKind kind;
  uint32_t flags;       /* TypeFlags */
  const char *name;     /* May be NULL. */
  uint64_t bytes;       /* 0 if that is not known. */
  uint64_t spare_bytes; /* So many more may follow it in its block. */
  Type *target;         /* Of a pointer or an array. NULL for void. */
  GArray *members;      /* Member, by offset. May be NULL. */

  /* For this folder. */
  Types *types;
  DebugInfo *unread; /* Where `die` is, until it is opened. */
  Dwarf_Die die;
  GHashTable *slots;
};

#define ANY_SPARE_BYTES (UINT64_MAX / 2)

/* Reads it if that has not been done, and returns it. It may be NULL. */
Type *type_open(Type *type);

/* What one word of a type is. */
typedef struct {
  Type *target;      /* Open. NULL unless it is known to be a pointer to that. */
  uint32_t flags;    /* TYPE_POINTER_FLAGS of all that it lies in. */
  const char *field; /* "cache.entries[].name", in the program's own members. Or NULL. */
  const char *link;  /* The last of those with its class, "Entry::name". Or NULL. */
  bool starts_in_element, ends_in_element; /* An array or a container lies before or after them. */
} Slot;

/* In Slot.flags: a pointer may be there, to who knows what. */
enum { SLOT_IS_UNTYPED = 1 << 16 };

static inline bool slot_is_pointer(const Slot *slot) {
  return slot->target || slot->flags & SLOT_IS_UNTYPED;
}

/* Never NULL. It lives as long as the type. */
const Slot *type_slot(Type *type, uint64_t offset);

#endif
