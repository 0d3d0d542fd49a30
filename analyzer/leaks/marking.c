#include "leaks/marking.h"

#include "base/radix_sort.h"
#include "common/os/compiler.h"

#include <string.h>

enum { UNNUMBERED = UINT16_MAX, LOOKAHEAD = 8, DISCARDED_AT_ONCE = 1 << 20 };

/* While the lost are sorted out: a block with no mark, at which another such block points. */
enum { MARK_POINTED_AT = MARK_NONE + 1 };

typedef struct {
  Vector items;
  size_t count;
} List;

typedef struct {
  Mark from, to;      /* It turns the one into the other. */
  List *weak_sources; /* Node. Unless NULL, weak edges are not followed, but noted here. */
} Flood;

ALWAYS_INLINE void prefetch_queued(const Marking *marking, const Node *queued) {
  const PointerGraph *graph = marking->graph;
  packed_array_prefetch_group(&graph->first_edge, queued[4 * LOOKAHEAD]);
  packed_array_prefetch(&graph->first_edge, queued[3 * LOOKAHEAD]);
  __builtin_prefetch(edges_begin(graph, queued[2 * LOOKAHEAD]));
  Node target = edge_target(*edges_begin(graph, queued[LOOKAHEAD]));
  __builtin_prefetch(&marking->marks[target]);
  if (marking->holder_numbers) {
    __builtin_prefetch(&marking->holder_numbers[queued[LOOKAHEAD]]);
    __builtin_prefetch(&marking->holder_numbers[target]);
  } else {
    __builtin_prefetch(&marking->holders[target]);
  }
}

/* Few blocks of a heap are the first of a longer path, so two bytes mostly tell which. */
static uint16_t number_holder(Marking *marking, Node holder) {
  if (marking->last_number && marking->numbered_holders[marking->last_number] == holder)
    return marking->last_number;
  if (marking->last_number + 1 == UNNUMBERED) return UNNUMBERED;
  marking->numbered_holders[++marking->last_number] = holder;
  return marking->last_number;
}

static inline Node far_holder(const Marking *marking, Node node) {
  uint16_t number = marking->holder_numbers ? marking->holder_numbers[node] : UNNUMBERED;
  if (!number) return NO_NODE;
  return number == UNNUMBERED ? marking->holders[node] : marking->numbered_holders[number];
}

static inline void note_holder(Marking *marking, Node target, Node holder) {
  uint16_t *numbers = marking->holder_numbers;
  if (numbers) {
    Node further = far_holder(marking, holder);
    bool skips = further < marking->graph->block_count;
    numbers[target] = skips ? numbers[holder] : number_holder(marking, holder);
    if (numbers[target] != UNNUMBERED) return;
    if (skips) holder = further;
  }
  marking->holders[target] = holder;
}

/* Spreads breadth first from the `length` nodes of the queue. */
static void spread(Marking *marking, size_t length, Flood flood) {
  Node *queue = marking->queue;
  for (size_t next = 0; next < length; next++) {
    if (next && next % DISCARDED_AT_ONCE == 0) discard_pages(queue, next * sizeof *queue);
    if (next + 4 * LOOKAHEAD < length) prefetch_queued(marking, &queue[next]);
    Node node = queue[next];
    bool has_weak = false;
    FOR_EACH_EDGE(edge, marking->graph, node) {
      Node target = edge_target(*edge);
      if (marking->marks[target] != flood.from) continue;
      if (edge_is_weak(*edge) && flood.weak_sources) {
        has_weak = true;
        continue;
      }
      marking->marks[target] = (uint8_t)flood.to;
      note_holder(marking, target, node);
      queue[length++] = target;
    }
    if (has_weak) *VECTOR_AT(&flood.weak_sources->items, Node, flood.weak_sources->count++) = node;
  }
}

static void start_at(Marking *marking, size_t place, Node node, Mark mark) {
  marking->marks[node] = (uint8_t)mark;
  if (marking->holder_numbers)
    marking->holder_numbers[node] = 0;
  else
    marking->holders[node] = NO_NODE;
  marking->queue[place] = node;
}

/* Returns whether there are roots of a higher rank. */
static bool spread_from_rank(Marking *marking, const uint8_t *ranks, uint8_t rank, List *weak) {
  const PointerGraph *graph = marking->graph;
  size_t length = 0;
  bool more = false;
  for (Node root = graph->block_count; root < graph->node_count; root++) {
    uint8_t own = ranks ? ranks[root - graph->block_count] : 0;
    if (own == rank) start_at(marking, length++, root, MARK_REACHABLE);
    more |= own > rank;
  }
  spread(marking, length, (Flood){MARK_NONE, MARK_REACHABLE, weak});
  return more;
}

Marking marking_from_roots(const PointerGraph *graph, const uint8_t *ranks, bool skips_paths) {
  size_t nodes = (size_t)graph->node_count + 1;
  Marking marking = {graph, HUGE_ARRAY(uint8_t, nodes), HUGE_ARRAY(Node, nodes),
                     .queue = HUGE_ARRAY(Node, nodes)};
  if (skips_paths) {
    marking.holder_numbers = HUGE_ARRAY(uint16_t, nodes);
    marking.numbered_holders = g_new(Node, UNNUMBERED);
  }
  memset(marking.marks, MARK_NONE, nodes);
  List weak = {0};
  for (uint8_t rank = 0; spread_from_rank(&marking, ranks, rank, &weak);) rank++;
  if (weak.count) memcpy(marking.queue, weak.items.items, weak.count * sizeof(Node));
  vector_clear(&weak.items);
  spread(&marking, weak.count, (Flood){MARK_NONE, MARK_INTERIOR, NULL});
  return marking;
}

void marking_doubt(Marking *marking, Node block) {
  if (marking->marks[block] != MARK_NONE) return;
  start_at(marking, 0, block, MARK_UNSEEN);
  spread(marking, 1, (Flood){MARK_NONE, MARK_UNSEEN, NULL});
}

void marking_set_aside(Marking *marking, Node block) { start_at(marking, 0, block, MARK_LOST); }

typedef struct {
  Marking *marking;
  BirthOf birth_of;
  const void *self;
  List starts; /* Keyed by birth: where floods began, except at blocks that point at none. */
} Losing;

static void add_by_birth(const Losing *losing, List *list, Node block) {
  *VECTOR_AT(&list->items, Keyed, list->count++) =
      (Keyed){losing->birth_of(losing->self, block), block};
}

static void lose_from(Losing *losing, Node block) {
  Marking *marking = losing->marking;
  start_at(marking, 0, block, MARK_LOST);
  if (edges_begin(marking->graph, block) == edges_end(marking->graph, block)) return;
  add_by_birth(losing, &losing->starts, block);
  spread(marking, 1, (Flood){(Mark)MARK_POINTED_AT, MARK_LOST, NULL});
}

/* These are heads whatever their age, and they lead to most of what is lost. */
static void lose_from_unheld(Losing *losing) {
  const PointerGraph *graph = losing->marking->graph;
  uint8_t *marks = losing->marking->marks;
  for (Node block = 0; block < graph->block_count; block++) {
    if (marks[block] < MARK_NONE) continue;
    FOR_EACH_EDGE(edge, graph, block)
      if (marks[edge_target(*edge)] == MARK_NONE) marks[edge_target(*edge)] = MARK_POINTED_AT;
  }
  for (Node block = 0; block < graph->block_count; block++)
    if (marks[block] == MARK_NONE) lose_from(losing, block);
}

/* If what is left is one large cycle, this spares sorting it. */
static void lose_from_oldest(Losing *losing) {
  Keyed oldest = {UINT64_MAX, NO_NODE};
  for (Node block = 0; block < losing->marking->graph->block_count; block++) {
    if (losing->marking->marks[block] != MARK_POINTED_AT) continue;
    uint64_t birth = losing->birth_of(losing->self, block);
    if (birth < oldest.key) oldest = (Keyed){birth, block};
  }
  if (oldest.value != NO_NODE) lose_from(losing, oldest.value);
}

static void lose_from_each_by_age(Losing *losing) {
  const uint8_t *marks = losing->marking->marks;
  List left = {0};
  for (Node block = 0; block < losing->marking->graph->block_count; block++)
    if (marks[block] == MARK_POINTED_AT) add_by_birth(losing, &left, block);
  Keyed *blocks = left.items.items;
  radix_sort_in_place(blocks, left.count);
  for (size_t i = 0; i < left.count; i++)
    if (marks[blocks[i].value] == MARK_POINTED_AT) lose_from(losing, blocks[i].value);
  vector_clear(&left.items);
}

/* Every block becomes MARK_LOST for now. A flood's start is a head unless a younger one reaches it,
 * so taken from the youngest, the starts that are still unclaimed are exactly the heads. */
void marking_lose(Marking *marking, BirthOf birth_of, const void *self) {
  Losing losing = {marking, birth_of, .self = self};
  lose_from_unheld(&losing);
  lose_from_oldest(&losing);
  lose_from_each_by_age(&losing);
  Keyed *starts = losing.starts.items.items;
  radix_sort_in_place(starts, losing.starts.count);
  for (size_t i = losing.starts.count; i-- > 0;) {
    Node head = starts[i].value;
    if (marking->marks[head] != MARK_LOST) continue;
    start_at(marking, 0, head, MARK_INDIRECT);
    spread(marking, 1, (Flood){MARK_LOST, MARK_INDIRECT, NULL});
    marking->marks[head] = MARK_LOST;
  }
  vector_clear(&losing.starts.items);
  g_clear_pointer(&marking->queue, huge_free);
}

Node *marking_origins(const Marking *marking, uint32_t *distances) {
  Node count = marking->graph->node_count;
  const Node *holders = marking->holders;
  Node *origins = HUGE_ARRAY(Node, (size_t)count + 1);
  for (Node node = 0; node < count; node++) {
    origins[node] = holders[node] == NO_NODE ? node : NO_NODE;
    distances[node] = 0;
  }
  for (Node node = 0; node < count; node++) {
    Node known = node;
    uint32_t steps = 0;
    for (; origins[known] == NO_NODE; steps++) known = holders[known];
    for (Node on_path = node; on_path != known; on_path = holders[on_path]) {
      origins[on_path] = origins[known];
      distances[on_path] = distances[known] + steps--;
    }
  }
  return origins;
}

Node *marking_entries(const Marking *marking) {
  enum { AHEAD = 16 };
  Node blocks = marking->graph->block_count;
  Node *entries = HUGE_ARRAY(Node, (size_t)blocks + 1);
  for (Node block = 0; block < blocks; block++) {
    Node coming = MIN(marking->holders[MIN(block + AHEAD, blocks - 1)], blocks);
    __builtin_prefetch(&entries[coming]);
    __builtin_prefetch(&marking->holders[coming]);
    Node known = block;
    while (!entries[known] && marking->holders[known] < blocks) known = marking->holders[known];
    if (!entries[known]) entries[known] = known + 1;
    for (Node node = block; node != known; node = marking->holders[node])
      entries[node] = entries[known];
  }
  return entries;
}

void marking_skip_paths(Marking *marking, const Node *entries) {
  for (Node block = 0; block < marking->graph->block_count; block++)
    if (entries[block] != block + 1) marking->holders[block] = entries[block] - 1;
}

PathStart marking_start(const Marking *marking, Node block) {
  PathStart start = {block, block};
  for (Node holder; (holder = far_holder(marking, start.origin)) != NO_NODE;)
    start = (PathStart){holder, start.origin};
  return start;
}

void marking_clear(Marking *marking) {
  huge_free(marking->holder_numbers);
  g_free(marking->numbered_holders);
  huge_free(marking->marks);
  huge_free(marking->holders);
  huge_free(marking->queue);
  *marking = (Marking){0};
}
