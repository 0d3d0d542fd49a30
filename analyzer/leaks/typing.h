/* What the program's types say of a scan: each block's type, the fields that lead to it, and the
 * links of lost cycles. See docs/types.md. */
#ifndef HEAPLEDGER_LEAKS_TYPING_H
#define HEAPLEDGER_LEAKS_TYPING_H

#include "leaks/classes.h"
#include "leaks/edge_places.h"
#include "leaks/marking.h"

/* Which blocks are looked into, with all that lead to them. All zeros is none. */
typedef struct {
  uint32_t lost, others; /* Those of so many of the largest stacks with each verdict, */
  GHashTable *stacks;    /* and of this set of StackId, which may be NULL. */
} TypeEffort;

#define TYPES_OF_ALL ((TypeEffort){UINT32_MAX, UINT32_MAX, NULL})

/* For a report that shows so many sites of each verdict, or all for 0. */
TypeEffort type_effort_for(const Analysis *analysis, size_t lost, size_t others);

uint64_t type_effort_hash(TypeEffort effort);

static inline bool type_effort_is_none(TypeEffort effort) { return !effort.lost && !effort.stacks; }

/* All of a scan that decides whether an effort looks into every block. */
typedef struct {
  uint32_t blocks;
  uint32_t stacks[MARK_NONE]; /* How many have a block with that mark. */
} StackCensus;

/* If so, it finds just what TYPES_OF_ALL does. */
bool type_effort_covers(TypeEffort effort, const StackCensus *census);

/* From the least that is known. */
typedef enum {
  MATCH_NONE,
  MATCH_ASSUMED, /* A pointer to numbers or bytes, which is often only a view of something else. */
  MATCH_START,   /* The block begins with that type. */
  MATCH_WHOLE,
} Match;

/* What blocks are. */
typedef struct {
  Type *type;       /* NULL if only the name is known. */
  const char *name; /* NULL if only the beginning is. Both are NULL if it is disputed. */
  uint8_t match;    /* Match */
  uint8_t lead;     /* Bytes before the first element. */
  bool repeats;
} Shape;

/* Its strings are the symbolizer's. */
typedef struct {
  StackCensus census;
  uint8_t *wanted;              /* By node. NULL if all are. */
  uint32_t *shape_of, *note_of; /* By block: indexes. 0 is for nothing known. */
  Type **root_types;            /* Each may be NULL. */
  GArray *shapes;               /* Shape */
  GPtrArray *notes;             /* char *: paths, and for heads cycles. */
} Typing;

/* What it is made from. The marking has its paths. */
typedef struct {
  const ProcessState *state;
  const BlockIndex *index;
  const Marking *marking;
  const Node *entries; /* From marking_entries(). */
  const EdgePlaces *places;
  const GArray *roots; /* Root */
  RootMap *root_map;
  const Classes *classes;
} TypeSources;

Typing *typing_new(const TypeSources *sources, TypeEffort effort);
void typing_free(Typing *typing);

/* Whether it was looked into. */
static inline bool typing_wants(const Typing *typing, Node node) {
  return !typing->wanted || typing->wanted[node];
}

static inline const Shape *typing_shape(const Typing *typing, Node block) {
  return &g_array_index(typing->shapes, Shape, typing->shape_of[block]);
}

/* For a block that a root leads to, its Root.path. For a lost one, the links of its cycle with a
 * newline between them. May be NULL. */
static inline const char *typing_note(const Typing *typing, Node block) {
  return typing->notes->pdata[typing->note_of[block]];
}

#endif
