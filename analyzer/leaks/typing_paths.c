/* Spells the path from its root to each block in the program's fields. It follows the marking, so a
 * block's path starts at the root that it is counted under. */
#include "leaks/typing_parts.h"

#include "base/hash.h"

enum { MOST_FIELDS_IN_PATH = 6, MOST_PATHS = 1 << 16, CACHED_STEPS = 256 };

/* What comes between a path and the next field. */
typedef enum { JOIN_MEMBER, JOIN_POINTER, JOIN_ELEMENT, JOIN_GAP } Join;

/* Its text is the note with the same index. */
typedef struct {
  uint32_t parent;
  const char *leads_to; /* The name of the blocks' type, if that has fields. */
  uint8_t join;         /* Join */
  uint8_t fields;
} Path;

enum { PATH_UNTYPED, PATH_TYPED }; /* Those of the roots. */

typedef struct {
  uint32_t from;
  const Slot *slot; /* NULL if the pointer's place is not understood. */
  bool in_element;
  const char *leads_to;
} Step;

typedef struct {
  Typer *typer;
  GArray *paths;      /* Path */
  GHashTable *places; /* The hash of a Step -> the index of its path. */
  struct {
    uint64_t hash;
    uint32_t path;
  } cached[CACHED_STEPS];
} Speller;

static Path path_at(const Speller *speller, uint32_t index) {
  return g_array_index(speller->paths, Path, index);
}

static const char *text_at(const Speller *speller, uint32_t index) {
  return speller->typer->typing->notes->pdata[index];
}

static uint32_t add_path(Speller *speller, Path path, const char *text) {
  g_ptr_array_add(speller->typer->typing->notes, (void *)text);
  return g_array_append_val(speller->paths, path)->len - 1;
}

/* After what is not understood, the path goes on with a class's name. */
static const char *longer_text(const Speller *speller, Step step, Join join) {
  static const char *const joins[] = {".", "->", "[]."};
  const char *before = text_at(speller, step.from);
  if (join == JOIN_GAP && !step.slot->link) return before;
  g_autofree char *text =
      join == JOIN_GAP ? g_strconcat(before ?: "", " > ", step.slot->link, NULL)
                       : g_strconcat(before ?: "", joins[join], step.slot->field, NULL);
  return symbolizer_intern(speller->typer->from.state->analysis->code->symbolizer, text);
}

static Join join_behind(const Slot *slot) {
  if (slot->ends_in_element) return JOIN_ELEMENT;
  return slot->flags & TYPE_IS_RUSTS ? JOIN_MEMBER : JOIN_POINTER;
}

/* A list or a tree has the path of its first block of that type. */
static uint32_t make_path(Speller *speller, Step step) {
  for (uint32_t at = step.from; step.leads_to && at > PATH_TYPED; at = path_at(speller, at).parent)
    if (path_at(speller, at).leads_to == step.leads_to) return at;
  Path from = path_at(speller, step.from), path = {step.from, step.leads_to, from.join, from.fields};
  const char *text = text_at(speller, step.from);
  if (!step.slot) {
    path.join = JOIN_GAP;
  } else {
    if (step.in_element || step.slot->starts_in_element) path.join = MAX(path.join, JOIN_ELEMENT);
    if (step.slot->field && path.fields++ >= MOST_FIELDS_IN_PATH) return step.from;
    if (step.slot->field) text = longer_text(speller, step, path.join);
    path.join = step.slot->field ? join_behind(step.slot) : MAX(path.join, join_behind(step.slot));
  }
  bool is_same = path.join == from.join && text == text_at(speller, step.from) && !step.leads_to;
  return is_same || speller->paths->len >= MOST_PATHS ? step.from : add_path(speller, path, text);
}

static uint32_t take_step(Speller *speller, Step step) {
  uint64_t hash = hash_step(hash_step(0, (uintptr_t)step.slot) + (uintptr_t)step.leads_to,
                            (uint64_t)step.from << 1 | step.in_element);
  __auto_type cached = &speller->cached[hash >> 56];
  if (cached->hash == hash) return cached->path;
  void *known = NULL;
  if (!g_hash_table_lookup_extended(speller->places, GSIZE_TO_POINTER(hash), NULL, &known)) {
    known = GUINT_TO_POINTER(make_path(speller, step));
    g_hash_table_insert(speller->places, GSIZE_TO_POINTER(hash), known);
  }
  cached->hash = hash;
  return cached->path = GPOINTER_TO_UINT(known);
}

static const char *name_with_fields(const Shape *shape) {
  return shape->type && shape->type->kind != TYPE_POINTER && shape->type->kind != TYPE_PLAIN
             ? shape->type->name
             : NULL;
}

/* Of several pointers to a block the first counts, unless the marking took a firmer one. */
static void spell_below(Speller *speller, Queue *queue, uint8_t *done, Node node, uint32_t from) {
  Typer *typer = speller->typer;
  const Marking *marking = typer->from.marking;
  Shape shape = typer_shape(typer, node);
  FOR_EACH_FIELD(field, typer, node) {
    Node target = field.target;
    if (marking->holders[target] != node || done[target] || !typing_wants(typer->typing, target) ||
        (field.weak && marking->marks[target] == MARK_REACHABLE))
      continue;
    done[target] = true;
    Step step = {from, typer_slot(typer, &shape, field.offset), shape.repeats,
                 name_with_fields(typing_shape(typer->typing, target))};
    typer->typing->note_of[target] = take_step(speller, step);
    queue_push(queue, target);
  }
}

void find_field_paths(Typer *typer) {
  Node blocks = typer->graph->block_count;
  if (typer->typing->shapes->len == 1 && !typer->has_typed_roots) return;
  g_autoptr(GArray) paths = g_array_new(false, false, sizeof(Path));
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  Speller speller = {typer, paths, .places = places};
  g_array_append_val(paths, ((Path){.join = JOIN_GAP}));
  add_path(&speller, (Path){.join = JOIN_MEMBER}, "");
  AUTO_HUGE uint8_t *done = HUGE_ARRAY(uint8_t, (size_t)blocks + 1);
  Queue queue = {0};
  for (Node root = blocks; root < typer->graph->node_count; root++) {
    spell_below(&speller, &queue, done, root,
                typer->typing->root_types[root - blocks] ? PATH_TYPED : PATH_UNTYPED);
    for (Node node; queue_pop(&queue, &node);)
      spell_below(&speller, &queue, done, node, typer->typing->note_of[node]);
  }
  vector_clear(&queue.items);
}
