/* Spells the path from its root to each block in the program's fields. A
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

/* A block has the first until it is spelled. The others are those of the roots. */
enum { NO_PATH, PATH_UNTYPED, PATH_TYPED };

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
  Queue unseen, put_off;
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
  g_autofree char *text = join == JOIN_GAP
                              ? g_strconcat(before ?: "", " > ", step.slot->link, NULL)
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
  Path from = path_at(speller, step.from),
       path = {step.from, step.leads_to, from.join, from.fields};
  const char *text = text_at(speller, step.from);
  if (!step.slot) {
    path.join = JOIN_GAP;
  } else {
    if (step.in_element || step.slot->starts_in_element) path.join = MAX(path.join, JOIN_ELEMENT);
    if (step.slot->field && path.fields++ >= MOST_FIELDS_IN_PATH) return step.from;
    if (step.slot->field) text = longer_text(speller, step, path.join);
    path.join = step.slot->field ? join_behind(step.slot) : MAX(path.join, join_behind(step.slot));
    if (!step.slot->target) path.join = JOIN_GAP;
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

static void go_on(Speller *speller, const Shape *shape, const Slot *slot, uint32_t from,
                  Node target) {
  Typing *typing = speller->typer->typing;
  Step step = {from, slot, shape->repeats, name_with_fields(typing_shape(typing, target))};
  typing->note_of[target] = take_step(speller, step);
  queue_push(&speller->unseen, target);
}

static uint32_t path_of(const Speller *speller, Node node) {
  const Typing *typing = speller->typer->typing;
  Node blocks = speller->typer->graph->block_count;
  if (node < blocks) return typing->note_of[node];
  return typing->root_types[node - blocks] ? PATH_TYPED : PATH_UNTYPED;
}

/* A declared pointer that owns, or may. Under a root of no type, the offset must stay right. */
static bool is_declared_way(const Speller *speller, const Slot *slot, Node node, Node root,
                            Node target) {
  const Typing *typing = speller->typer->typing;
  Node entry = speller->typer->from.entries[target] - 1;
  return slot && slot->target && !(slot->flags & TYPE_IS_WEAK) &&
         speller->typer->from.marking->holders[entry] == root &&
         (typing->root_types[root - speller->typer->graph->block_count] ||
          speller->typer->from.marking->holders[target] == node);
}

/* Follows the declared pointers of `node`, or else those that the marking took. Returns whether it
 * left any of the latter. */
static bool spell_below(Speller *speller, Node root, Node node, bool only_declared) {
  Typer *typer = speller->typer;
  const Marking *marking = typer->from.marking;
  Shape shape = typer_shape(typer, node);
  bool left = false;
  FOR_EACH_FIELD(field, typer, node) {
    typer_prefetch_fields(typer, &field, FOR_PATHS);
    Node target = field.target;
    if (typer->typing->note_of[target] != NO_PATH || !typing_wants(typer->typing, target) ||
        (field.weak && marking->marks[target] == MARK_REACHABLE))
      continue;
    const Slot *slot = typer_slot(typer, &shape, field.offset);
    if (only_declared ? is_declared_way(speller, slot, node, root, target)
                      : marking->holders[target] == node)
      go_on(speller, &shape, slot, path_of(speller, node), target);
    else
      left |= marking->holders[target] == node;
  }
  return left;
}

/* The nearest pointer may be a leftover in a buffer, so declared ones go first. */
static void spell_from(Speller *speller, Node root) {
  queue_push(&speller->unseen, root);
  for (Node node;;) {
    if (queue_pop(&speller->unseen, &node)) {
      typer_prefetch(speller->typer, &speller->unseen, FOR_PATHS);
      if (spell_below(speller, root, node, true)) queue_push(&speller->put_off, node);
    } else if (queue_pop(&speller->put_off, &node)) {
      spell_below(speller, root, node, false);
    } else {
      return;
    }
  }
}

void find_field_paths(Typer *typer) {
  if (typer->typing->shapes->len == 1 && !typer->has_typed_roots) return;
  g_autoptr(GArray) paths = g_array_new(false, false, sizeof(Path));
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  Speller speller = {typer, paths, .places = places};
  g_array_append_val(paths, (Path){0});
  add_path(&speller, (Path){.join = JOIN_GAP}, NULL);
  add_path(&speller, (Path){.join = JOIN_MEMBER}, "");
  /* The fields of the interpreter's own structures say nothing to the author of a script. */
  for (Node root = typer->graph->block_count; root < typer->graph->node_count; root++)
    if (g_array_index(typer->from.roots, Root, root - typer->graph->block_count).kind !=
        ROOT_PYTHON_GLOBAL)
      spell_from(&speller, root);
  queue_clear(&speller.unseen);
  queue_clear(&speller.put_off);
}
