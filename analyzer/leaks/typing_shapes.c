/* Gives blocks their types: from the pointers that hold them, the templates that allocated them,
 * and their vtables. A pointer may be stale or cast, so its type must fit the block's size, and
 * neither another pointer nor the code that allocated the block may name a rival. */
#include "leaks/typing_parts.h"

#include "base/hash.h"
#include "common/format/glibc.h"

#include <string.h>

/* So many pointers of a block are looked at to tell an array from a larger structure. */
enum { TELLING_POINTERS = 16 };

typedef struct {
  Allocated allocated;
  bool is_asked;
  const char *judged; /* The name of the last type that was put to its code, */
  bool is_refuted;    /* and the verdict. */

  uint32_t shape; /* What all its typed blocks have, or 0; or MIXED. */
  uint64_t size;  /* Likewise. */
  int64_t margin; /* How many more of its blocks that are held have a type than have none. */
} StackFacts;

#define MIXED UINT32_MAX

typedef struct {
  Typer *typer;
  Analysis *analysis;
  Queue sure, unsure;  /* Blocks whose pointers are yet to be followed. The sure ones go first. */
  GHashTable *numbers; /* The hash of a Shape -> its index. */
  uint64_t last_hash;
  uint32_t last_number;
  Vector stacks;       /* StackFacts */
  GHashTable *refuted; /* The hash of a stack and a name -> StackFacts.is_refuted */

  GHashTable *disputed; /* The blocks that pointers disagree about. No pointer types them. */
  bool has_disputes;    /* From the pass before. */
} Shaper;

/* ---- Shapes ---------------------------------------------------------------------------------- */

/* An array's name gets its brackets here. */
static uint32_t number_shape(Shaper *shaper, Shape shape) {
  uint64_t hash = hash_step(hash_step(0, (uintptr_t)shape.type) + (uintptr_t)shape.name,
                            (uint64_t)shape.match << 16 | shape.lead << 1 | shape.repeats);
  if (hash == shaper->last_hash) return shaper->last_number;
  uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(shaper->numbers, GSIZE_TO_POINTER(hash)));
  if (!number) {
    g_autofree char *array =
        shape.repeats && shape.name ? g_strconcat(shape.name, "[]", NULL) : NULL;
    if (array) shape.name = symbolizer_intern(shaper->analysis->code->symbolizer, array);
    number = g_array_append_val(shaper->typer->typing->shapes, shape)->len - 1;
    g_hash_table_insert(shaper->numbers, GSIZE_TO_POINTER(hash), GUINT_TO_POINTER(number));
  }
  shaper->last_hash = hash;
  return shaper->last_number = number;
}

static Match match_of(const Shaper *shaper, Node block) {
  return typing_shape(shaper->typer->typing, block)->match;
}

static void improve(Shaper *shaper, Node block, Shape shape) {
  if (shape.match <= match_of(shaper, block)) return;
  shaper->typer->typing->shape_of[block] = number_shape(shaper, shape);
  if (shape.type && !(shape.type->flags & TYPE_IS_SCALAR))
    queue_push(shape.match == MATCH_WHOLE ? &shaper->sure : &shaper->unsure, block);
}

/* Of a block from before the recording, only the chunk's size is known. */
static uint64_t slack_of(const Block *block) {
  enum { MAPPED_FROM_BYTES = 128 << 10, MAPPED_SLACK_SHARE = 2 };
  if (!block_was_found(block)) return 0;
  return block->size < MAPPED_FROM_BYTES ? GLIBC_SMALLEST_CHUNK - 1
                                         : block->size / MAPPED_SLACK_SHARE;
}

static bool holds_one(const Block *block, const Type *type) {
  uint64_t size = block->size;
  return size >= type->bytes &&
         size - type->bytes <= type->spare_bytes + MIN(slack_of(block), GLIBC_SMALLEST_CHUNK - 1);
}

static bool holds_some(const Block *block, const Type *type, uint64_t lead) {
  uint64_t size = block->size;
  return size >= lead + type->bytes && (size - lead) % type->bytes <= slack_of(block);
}

static Shape one_of(Type *type, Match match) { return (Shape){type, type->name, .match = match}; }

static Shape many_of(Type *type, Match match, uint64_t lead) {
  return (Shape){type, type->name, match, (uint8_t)lead, true};
}

/* A container has arrays or nodes. */
static Shape elements_of(const Block *block, Type *type) {
  bool is_node = type->flags & TYPE_IS_NODE || type->spare_bytes;
  if (is_node && holds_one(block, type)) return one_of(type, MATCH_WHOLE);
  return holds_some(block, type, 0) ? many_of(type, MATCH_WHOLE, 0) : (Shape){0};
}

/* ---- By a vtable ----------------------------------------------------------------------------- */

/* A larger block only begins with such an object. */
static Shape shape_of_class(Shaper *shaper, Node node) {
  Class *class = class_of(shaper->typer->from.classes, node);
  if (!class) return (Shape){0};
  class_describe(class, shaper->analysis, shaper->typer->from.root_map);
  const Block *block = typer_block(shaper->typer, node);
  if (class->type && holds_one(block, class->type)) return one_of(class->type, MATCH_WHOLE);
  if (class->type)
    return block->size > class->type->bytes ? (Shape){class->type, .match = MATCH_START}
                                            : (Shape){0};
  bool is_smallest = block->size - class->least_bytes <= MIN(slack_of(block), GLIBC_ALIGNMENT);
  return class->name && is_smallest ? (Shape){.name = class->name, .match = MATCH_START}
                                    : (Shape){0};
}

/* The declared class may be a base of the real one. Its fields are there all the same. */
static Shape shape_of_object(Shaper *shaper, Node node, Type *declared) {
  Shape real = shape_of_class(shaper, node);
  if (real.type && real.name) return real;
  const Block *block = typer_block(shaper->typer, node);
  if (block->size < declared->bytes) return real;
  return (Shape){declared, real.name, .match = MATCH_START};
}

/* ---- Rivals ---------------------------------------------------------------------------------- */

/* As a class does with its base, or a structure with its first member. */
static bool begins_with(Type *type, const Type *part) {
  enum { DEEPEST_PART = 16 };
  for (int depth = 0; type && depth < DEEPEST_PART; depth++) {
    if (type->name == part->name) return true;
    if (type->kind != TYPE_RECORD) return false;
    Type *first = NULL;
    for (guint i = 0; type->members && i < type->members->len; i++) {
      const Member *member = &g_array_index(type->members, Member, i);
      if (!member->offset && type_open(member->type)->bytes >= part->bytes) first = member->type;
    }
    type = first;
  }
  return false;
}

static bool is_plain_record(const Type *type) {
  return type && type->name && type->kind == TYPE_RECORD && !type->spare_bytes &&
         !(type->flags & (TYPE_IS_POLYMORPHIC | TYPE_IS_NODE));
}

/* Whether a block of one size cannot be both. */
static bool are_rivals(Type *one, Type *other) {
  return one != other && is_plain_record(one) && is_plain_record(other) &&
         one->bytes == other->bytes && !begins_with(one, other) && !begins_with(other, one);
}

static StackFacts *facts_of(Shaper *shaper, Node block) {
  return VECTOR_AT(&shaper->stacks, StackFacts, typer_stack(shaper->typer, block));
}

static Allocated allocated_as(Shaper *shaper, Node block) {
  StackFacts *facts = facts_of(shaper, block);
  if (!facts->is_asked)
    facts->allocated = types_allocated_by(shaper->analysis->types, shaper->analysis->code,
                                          typer_stack(shaper->typer, block));
  facts->is_asked = true;
  return facts->allocated;
}

static bool code_names_rival(Shaper *shaper, Node block, Type *type) {
  Analysis *analysis = shaper->analysis;
  return are_rivals(type, allocated_as(shaper, block).type
                              ?: types_rival_of(analysis->types, analysis->code,
                                                typer_stack(shaper->typer, block), type));
}

static bool is_refuted(Shaper *shaper, Node block, Type *type) {
  if (!is_plain_record(type)) return false;
  StackFacts *facts = facts_of(shaper, block);
  if (facts->judged == type->name) return facts->is_refuted;
  void *key = GSIZE_TO_POINTER(
      hash_step(hash_step(0, (uintptr_t)type->name), typer_stack(shaper->typer, block)));
  void *verdict = NULL;
  if (!g_hash_table_lookup_extended(shaper->refuted, key, NULL, &verdict)) {
    verdict = GINT_TO_POINTER(code_names_rival(shaper, block, type));
    g_hash_table_insert(shaper->refuted, key, verdict);
  }
  facts->judged = type->name;
  return facts->is_refuted = verdict != NULL;
}

/* ---- By a pointer ---------------------------------------------------------------------------- */

/* Whether it has pointers beyond the first element, and each where the type has one. */
static bool looks_like_array(Shaper *shaper, Node block, Type *type) {
  Shape array = many_of(type, MATCH_START, 0);
  unsigned seen = 0;
  FOR_EACH_FIELD(field, shaper->typer, block) {
    if (field.offset < type->bytes) continue;
    const Slot *slot = typer_slot(shaper->typer, &array, field.offset);
    if (!slot || !slot_is_pointer(slot)) return false;
    if (++seen == TELLING_POINTERS) break;
  }
  return seen;
}

/* A plain pointer does not say whether more follows: more elements, a payload, or the rest of a
 * structure whose first member this is, as with the link of a list. */
static Shape shape_behind(Shaper *shaper, Node node, Type *type) {
  const Block *block = typer_block(shaper->typer, node);
  if (type->flags & TYPE_IS_SCALAR)
    return holds_some(block, type, 0)
               ? (block->size == type->bytes ? one_of(type, MATCH_ASSUMED)
                                             : many_of(type, MATCH_ASSUMED, 0))
               : (Shape){0};
  if (type->kind == TYPE_POINTER)
    return holds_some(block, type, 0) ? many_of(type, MATCH_START, 0) : (Shape){0};
  if (holds_one(block, type)) return one_of(type, MATCH_WHOLE);
  if (block->size < type->bytes) return (Shape){0};
  if (holds_some(block, type, 0) && looks_like_array(shaper, node, type))
    return many_of(type, MATCH_START, 0);
  return (Shape){type, .match = MATCH_START};
}

static Shape shape_pointed_into(Shaper *shaper, const Slot *slot, const PlacedEdge *field) {
  const Block *block = typer_block(shaper->typer, field->target);
  if (field->weak || block->flags & BLOCK_BACKING) return (Shape){0};
  if (slot->flags & TYPE_IS_TABLE) return many_of(slot->target, MATCH_WHOLE, 0);
  if (class_of(shaper->typer->from.classes, field->target))
    return shape_of_class(shaper, field->target);
  return field->target_offset <= UINT8_MAX && holds_some(block, slot->target, field->target_offset)
             ? many_of(slot->target, MATCH_WHOLE, field->target_offset)
             : (Shape){0};
}

/* A PyObject only heads an object of any type, and the collector's links before one would pass for
 * the cookie of an array. */
static bool is_python_object(const Type *type, const Block *block, const PlacedEdge *field) {
  return g_strcmp0(type->name, "_object") == 0 || (field->target_offset && block_is_object(block));
}

static Shape shape_pointed_at(Shaper *shaper, const Slot *slot, const PlacedEdge *field) {
  Type *type = slot->target;
  const Block *block = typer_block(shaper->typer, field->target);
  if (is_python_object(type, block, field)) return (Shape){0};
  if (field->target_offset) return shape_pointed_into(shaper, slot, field);
  if (slot->flags & TYPE_IS_TABLE || block->flags & BLOCK_BACKING) return (Shape){0};
  if (slot->flags & (TYPE_IS_CONTAINER | TYPE_IS_LINK)) return elements_of(block, type);
  if (type->flags & TYPE_IS_POLYMORPHIC) return shape_of_object(shaper, field->target, type);
  if (class_of(shaper->typer->from.classes, field->target) &&
      !(type_slot(type, 0)->flags & TYPE_IS_VTABLE)) {
    Shape real = shape_of_class(shaper, field->target);
    if (real.match) return real;
  }
  return shape_behind(shaper, field->target, type);
}

/* If two pointers say different things of a whole block, one is stale or was cast. */
static void look_for_dispute(Shaper *shaper, const Slot *slot, const PlacedEdge *field) {
  const Shape *known = typing_shape(shaper->typer->typing, field->target);
  if (!field->target_offset && !(slot->flags & TYPE_IS_TABLE) && !known->repeats &&
      are_rivals(slot->target, known->type))
    g_hash_table_add(shaper->disputed, GUINT_TO_POINTER(field->target));
}

/* The code may be what is wrong, since functions that compile alike are merged. So a block that it
 * disputes gets neither type. */
static void believe_pointer(Shaper *shaper, const Slot *slot, const PlacedEdge *field) {
  Node block = field->target;
  if (shaper->has_disputes && g_hash_table_contains(shaper->disputed, GUINT_TO_POINTER(block)))
    return;
  Shape shape = shape_pointed_at(shaper, slot, field);
  if (!is_refuted(shaper, block, shape.type))
    improve(shaper, block, shape);
  else if (shape.match == MATCH_WHOLE)
    improve(shaper, block, (Shape){.match = MATCH_WHOLE});
}

/* What a weak pointer led to may be gone. */
static void follow_pointers(Shaper *shaper, Node node) {
  Typer *typer = shaper->typer;
  Shape shape = typer_shape(typer, node);
  if (!shape.type) return;
  FOR_EACH_FIELD(field, typer, node) {
    typer_prefetch_fields(typer, &field, FOR_SHAPES);
    if (!typing_wants(typer->typing, field.target)) continue;
    bool is_known = match_of(shaper, field.target) == MATCH_WHOLE;
    if (!is_known) typer_expect(typer, field.target);
    const Slot *slot = typer_slot(typer, &shape, field.offset);
    if (!slot || !slot->target || slot->flags & TYPE_IS_WEAK) continue;
    (is_known ? look_for_dispute : believe_pointer)(shaper, slot, &field);
  }
}

static void spread(Shaper *shaper) {
  for (Node node; queue_pop(&shaper->sure, &node) || queue_pop(&shaper->unsure, &node);) {
    typer_prefetch(shaper->typer, &shaper->sure, FOR_SHAPES);
    follow_pointers(shaper, node);
  }
}

/* ---- By where it was allocated --------------------------------------------------------------- */

static Shape shape_of_template(Shaper *shaper, Node node) {
  Allocated allocated = allocated_as(shaper, node);
  Type *type = allocated.type;
  const Block *block = typer_block(shaper->typer, node);
  if (!type || !type->bytes) return (Shape){0};
  if (allocated.is_array) return elements_of(block, type);
  return holds_one(block, type) ? one_of(type, MATCH_WHOLE) : (Shape){0};
}

static void use_own_evidence(Shaper *shaper, Node block) {
  if (match_of(shaper, block) == MATCH_WHOLE) return;
  typer_expect(shaper->typer, block);
  improve(shaper, block, shape_of_template(shaper, block));
  if (match_of(shaper, block) != MATCH_WHOLE) improve(shaper, block, shape_of_class(shaper, block));
  spread(shaper);
}

static void note_sibling(Shaper *shaper, Node block) {
  const Typing *typing = shaper->typer->typing;
  const Shape *shape = typing_shape(typing, block);
  StackFacts *facts = facts_of(shaper, block);
  if (shaper->typer->from.marking->marks[block] < MARK_INDIRECT && typing_wants(typing, block))
    facts->margin += shape->match == MATCH_WHOLE ? 1 : -1;
  if (shape->match != MATCH_WHOLE) return;
  uint64_t size = typer_block(shaper->typer, block)->size;
  if (!facts->shape) {
    facts->shape = typing->shape_of[block];
    facts->size = size;
  } else if (facts->shape != MIXED &&
             (facts->size != size ||
              g_array_index(typing->shapes, Shape, facts->shape).name != shape->name)) {
    facts->shape = MIXED;
  }
}

/* Nothing points at a lost block. But one stack that makes blocks of one size makes one type.
 * If most of those that are held have none, the few may have theirs from stale pointers. */
static void use_siblings(Shaper *shaper) {
  Typer *typer = shaper->typer;
  const uint8_t *marks = typer->from.marking->marks;
  if (!memchr(marks, MARK_LOST, typer->graph->block_count)) return;
  for (Node block = 0; block < typer->graph->block_count; block++) note_sibling(shaper, block);
  for (Node block = 0; block < typer->graph->block_count; block++) {
    if (marks[block] != MARK_LOST || match_of(shaper, block) != MATCH_NONE ||
        typer_stack(typer, block) == NO_STACK || !typing_wants(typer->typing, block))
      continue;
    const StackFacts *facts = facts_of(shaper, block);
    if (!facts->shape || facts->shape == MIXED || facts->margin < 0 ||
        facts->size != typer_block(typer, block)->size)
      continue;
    typer->typing->shape_of[block] = facts->shape;
    queue_push(&shaper->sure, block);
    spread(shaper);
  }
}

static void shape_all(Shaper *shaper) {
  Typer *typer = shaper->typer;
  for (Node root = typer->graph->block_count; root < typer->graph->node_count; root++)
    follow_pointers(shaper, root);
  spread(shaper);
  for (Node block = 0; block < typer->graph->block_count; block++)
    if (typing_wants(typer->typing, block)) use_own_evidence(shaper, block);
}

/* A disputed block may have passed the wrong type on, so it starts afresh. */
void find_shapes(Typer *typer) {
  g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) disputed = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) refuted = g_hash_table_new(NULL, NULL);
  Shaper shaper = {typer, typer->from.state->analysis, .numbers = numbers, .refuted = refuted,
                   .disputed = disputed};
  shape_all(&shaper);
  shaper.has_disputes = g_hash_table_size(disputed) > 0;
  if (shaper.has_disputes) {
    memset(typer->typing->shape_of, 0, typer->graph->block_count * sizeof(uint32_t));
    shape_all(&shaper);
  }
  use_siblings(&shaper);
  queue_clear(&shaper.sure);
  queue_clear(&shaper.unsure);
  vector_clear(&shaper.stacks);
}
