/* What is known of the classes of libstdc++, libc++ and Rust's standard library, by their names. */
#ifndef HEAPLEDGER_TYPES_LIBRARY_H
#define HEAPLEDGER_TYPES_LIBRARY_H

#include "types/type.h"

typedef enum {
  FOLD_NOTHING,
  FOLD_INTO_VALUE, /* It is raw storage for one value. */
  FOLD_POINTERS,   /* Its pointers are declared as bytes, and lead to values. */
  FOLD_NODES,      /* Its pointers are declared as a node's base class, and lead to nodes. */
  FOLD_DEQUE,      /* It begins with a pointer to pointers to arrays of values. */
  FOLD_B_TREE,     /* It may be followed by pointers to more of its kind. */
} Fold;

typedef struct {
  const char *prefix; /* Of its name. */
  uint32_t flags;     /* TypeFlags */
  Fold fold;
  unsigned value; /* Which of its template's types is the value's. */
  struct {
    const char *base;            /* How the name of the nodes' base class begins. */
    uint8_t first_link, links;   /* In words. */
    uint8_t header_bytes, spare; /* Before and after the value. */
  } node;
} LibraryClass;

/* All take a name from type_name_tidy(), or NULL. */
bool library_has(const char *name);
/* Never NULL. */
const LibraryClass *library_class(const char *name);
/* Whether a pointer to it says nothing of its block: a node's base class. */
bool library_is_part_of_node(const char *name);

/* Whether a library's member points behind the elements, and so maybe at another block. */
bool library_member_is_end(const char *member);

/* As the source spells it: without inline namespaces, or arguments that are left out. To g_free. */
char *type_name_tidy(const char *name);

/* For the name of a node or of a control block, that of its value. Otherwise NULL. To g_free. */
char *library_value_name(const char *name);

#endif
