/* Names the links by which a lost head is held from what it holds. */
#include "leaks/typing_parts.h"

#include "base/hash.h"

#include <inttypes.h>

/* While a head is searched, each block under it has in `note_of` a bit for each link on its path.
 */
enum { MOST_LINKS = 30, LARGEST_NAMED_OFFSET = 4096 };
#define PATH_IS_WEAK (UINT32_C(1) << MOST_LINKS)
#define WAS_MET (UINT32_C(1) << (MOST_LINKS + 1))

/* A member; or where types are not known, a place in a block, which may have a name. */
typedef struct {
  const char *text;
  uint64_t offset; /* NO_OFFSET for a member. */
} Link;

typedef struct {
  Typer *typer;
  Queue queue;
  const Loop *next_loop, *loops_end;
  GHashTable *notes; /* The hash of a cycle's links -> the index of its note. */

  Link links[MOST_LINKS]; /* Under this head, nearest first. */
  unsigned count;
} Searcher;

static uint32_t bit_of(Searcher *searcher, Link link) {
  unsigned place = 0;
  while (place < searcher->count &&
         (searcher->links[place].text != link.text || searcher->links[place].offset != link.offset))
    place++;
  if (place == MOST_LINKS) return 0;
  if (place == searcher->count) searcher->links[searcher->count++] = link;
  return UINT32_C(1) << place;
}

static uint32_t bits_of_pointer(Searcher *searcher, const Shape *shape, const Slot *slot,
                                uint64_t offset) {
  if (slot && slot->flags & TYPE_IS_WEAK) return PATH_IS_WEAK;
  if (slot) return slot->link ? bit_of(searcher, (Link){slot->link, NO_OFFSET}) : 0;
  return offset < LARGEST_NAMED_OFFSET ? bit_of(searcher, (Link){shape->name, offset}) : 0;
}

/* The nodes of a list or a tree point back at their container, which makes it no cycle. */
static bool can_close_cycle(const Slot *slot, const PlacedEdge *field) {
  return slot ? !(slot->flags & (TYPE_IS_LINK | TYPE_IS_WEAK)) && (slot->target || !field->weak)
              : !field->weak;
}

/* Returns the links of the cycles that close at `node`. */
static uint32_t search_below(Searcher *searcher, Node head, Node node) {
  Typer *typer = searcher->typer;
  uint32_t *paths = typer->typing->note_of, cycle = 0;
  const Shape *shape = typing_shape(typer->typing, node);
  FOR_EACH_FIELD(field, typer, node) {
    bool is_child = typer->from.marking->holders[field.target] == node && !paths[field.target];
    if (!is_child && field.target != head) continue;
    const Slot *slot = typer_slot(typer, shape, field.offset);
    uint32_t path = paths[node] | bits_of_pointer(searcher, shape, slot, field.offset);
    if (is_child) {
      paths[field.target] = path | WAS_MET;
      queue_push(&searcher->queue, field.target);
    } else if (!(path & PATH_IS_WEAK) && can_close_cycle(slot, &field)) {
      cycle |= path & ~WAS_MET;
    }
  }
  return cycle;
}

static uint32_t search_loops(Searcher *searcher, Node head) {
  uint32_t cycle = 0;
  const Shape *shape = typing_shape(searcher->typer->typing, head);
  for (; searcher->next_loop < searcher->loops_end && searcher->next_loop->block <= head;
       searcher->next_loop++) {
    const Loop *loop = searcher->next_loop;
    const Slot *slot =
        loop->block == head ? typer_slot(searcher->typer, shape, loop->offset) : NULL;
    if (slot && slot_is_pointer(slot) && can_close_cycle(slot, &(PlacedEdge){0}))
      cycle |= bits_of_pointer(searcher, shape, slot, loop->offset);
  }
  return cycle;
}

static const char *spell_cycle(const Searcher *searcher, uint32_t cycle) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (; cycle; cycle &= cycle - 1) {
    Link link = searcher->links[__builtin_ctz(cycle)];
    g_string_append_printf(text, "%s%s", text->len ? "\n" : "", link.text ?: "block");
    if (link.offset != NO_OFFSET) g_string_append_printf(text, "+0x%" PRIx64, link.offset);
  }
  return symbolizer_intern(searcher->typer->from.state->analysis->code->symbolizer, text->str);
}

static uint32_t note_cycle(Searcher *searcher, uint32_t cycle) {
  uint64_t hash = 0;
  for (uint32_t rest = cycle; rest; rest &= rest - 1) {
    Link link = searcher->links[__builtin_ctz(rest)];
    hash = hash_step(hash_step(hash, (uintptr_t)link.text), link.offset);
  }
  uint32_t note = GPOINTER_TO_UINT(g_hash_table_lookup(searcher->notes, GSIZE_TO_POINTER(hash)));
  if (note) return note;
  GPtrArray *notes = searcher->typer->typing->notes;
  g_ptr_array_add(notes, (void *)spell_cycle(searcher, cycle));
  g_hash_table_insert(searcher->notes, GSIZE_TO_POINTER(hash), GUINT_TO_POINTER(notes->len - 1));
  return notes->len - 1;
}

static void search_head(Searcher *searcher, Node head) {
  searcher->count = 0;
  uint32_t cycle = search_loops(searcher, head) | search_below(searcher, head, head);
  for (Node node; queue_pop(&searcher->queue, &node);) cycle |= search_below(searcher, head, node);
  if (cycle) searcher->typer->typing->note_of[head] = note_cycle(searcher, cycle);
}

void find_cycles(Typer *typer) {
  const EdgePlaces *places = typer->from.places;
  const Loop *loops = places->loops.items;
  const uint8_t *marks = typer->from.marking->marks;
  g_autoptr(GHashTable) notes = g_hash_table_new(NULL, NULL);
  Searcher searcher = {typer, .next_loop = loops,
                       .loops_end = loops ? loops + places->loop_count : NULL, .notes = notes};
  for (Node head = 0; head < typer->graph->block_count; head++)
    if (marks[head] == MARK_LOST && typing_wants(typer->typing, head)) search_head(&searcher, head);
  for (Node block = 0; block < typer->graph->block_count; block++)
    if (marks[block] == MARK_INDIRECT) typer->typing->note_of[block] = 0;
  queue_clear(&searcher.queue);
}
