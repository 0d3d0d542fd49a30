/* Lengauer and Tarjan's algorithm, in its simple form. Nodes are renumbered in depth-first order
 * from 1, and number 0 is a top that holds everything which has no holder. */
#include "leaks/dominators.h"

#include "base/memory.h"
#include "common/os/compiler.h"

typedef uint32_t Number;
enum { TOP = 0, LOOKAHEAD = 8 };

typedef struct {
  const Marking *marking;
  Number count;    /* The top included. */
  Number *numbers; /* By node. */
  Node *nodes;     /* By number, like the rest. */
  Number *parents;
  uint32_t *first_source; /* The edges, reversed. */
  Number *sources;
} Search;

/* What evaluate() touches together. */
typedef struct {
  Number ancestor, label, label_semi;
} Link;

static bool holds(const Marking *marking, Node source, Node target) {
  return marking_safety(marking, source) <= marking->marks[target] &&
         marking->holders[target] != NO_NODE;
}

static Number visit(Search *search, Node node, Number parent) {
  Number number = search->count++;
  search->numbers[node] = number;
  search->nodes[number] = node;
  search->parents[number] = parent;
  return number;
}

/* The path back is in `parents`, and `progress` says how many edges of each node are done. */
static void descend(Search *search, Node start, uint32_t *progress) {
  const PointerGraph *graph = search->marking->graph;
  for (Number current = visit(search, start, TOP); current != TOP;) {
    Node node = search->nodes[current];
    const Edge *edge = edges_begin(graph, node) + progress[current]++;
    if (edge == edges_end(graph, node)) {
      current = search->parents[current];
      continue;
    }
    Node target = edge_target(*edge);
    if (!search->numbers[target] && holds(search->marking, node, target))
      current = visit(search, target, current);
  }
}

static void number_nodes(Search *search) {
  Node count = search->marking->graph->node_count;
  AUTO_HUGE uint32_t *progress = HUGE_ARRAY(uint32_t, (size_t)count + 1);
  for (Node node = 0; node < count; node++)
    if (search->marking->holders[node] == NO_NODE) descend(search, node, progress);
}

ALWAYS_INLINE void prefetch_targets(const Search *search, const Edge *edge) {
  const PointerGraph *graph = search->marking->graph;
  if (edges_begin(graph, graph->node_count) - edge <= 2 * LOOKAHEAD) return;
  Node later = edge_target(edge[2 * LOOKAHEAD]);
  __builtin_prefetch(&search->numbers[later]);
  __builtin_prefetch(&search->marking->holders[later]);
  Number sooner = search->numbers[edge_target(edge[LOOKAHEAD])];
  __builtin_prefetch(&search->parents[sooner]);
  __builtin_prefetch(&search->first_source[sooner]);
}

/* Counts the edges into each node or, once `sources` exists, files them. Tree edges are left out.
 */
static void visit_edges(Search *search) {
  const PointerGraph *graph = search->marking->graph;
  for (Node node = 0; node < graph->node_count; node++) {
    Number source = search->numbers[node];
    FOR_EACH_EDGE(edge, graph, node) {
      prefetch_targets(search, edge);
      Number target = search->numbers[edge_target(*edge)];
      if (search->parents[target] == source || !holds(search->marking, node, edge_target(*edge)))
        continue;
      if (search->sources)
        search->sources[--search->first_source[target]] = source;
      else
        search->first_source[target]++;
    }
  }
}

static void reverse_edges(Search *search) {
  uint32_t *first = search->first_source = HUGE_ARRAY(uint32_t, (size_t)search->count + 1);
  visit_edges(search);
  for (Number number = 0; number < search->count; number++) first[number + 1] += first[number];
  search->sources = HUGE_ARRAY(Number, (size_t)first[search->count] + 1);
  visit_edges(search);
}

/* The link of `start`, compressed so that its label has the least semidominator on the path up
 * through the numbers from `linked` on. */
static const Link *evaluate(Link *links, Number start, Number linked, Number *path) {
  size_t depth = 0;
  for (Number at = start; links[at].ancestor >= linked; at = links[at].ancestor) path[depth++] = at;
  while (depth--) {
    Link *link = &links[path[depth]];
    const Link *above = &links[link->ancestor];
    if (above->label_semi < link->label_semi)
      *link = *above;
    else
      link->ancestor = above->ancestor;
  }
  return &links[start];
}

/* The sources are used from the last down. This starts the first two cache misses of a later one.
 */
ALWAYS_INLINE void prefetch_links(const Search *search, const Link *links, uint32_t source) {
  if (source < 2 * LOOKAHEAD) return;
  __builtin_prefetch(&links[search->sources[source - 2 * LOOKAHEAD]]);
  __builtin_prefetch(&links[links[search->sources[source - LOOKAHEAD]].ancestor]);
}

static Number find_semidominator(const Search *search, Link *links, Number number, Number *path) {
  Number semi = search->parents[number];
  for (uint32_t i = search->first_source[number]; i < search->first_source[number + 1]; i++) {
    Number source = search->sources[i];
    prefetch_links(search, links, i);
    Number candidate =
        source <= number ? source : evaluate(links, source, number + 1, path)->label_semi;
    semi = MIN(semi, candidate);
  }
  return semi;
}

/* Returns each number's nearest dominator. Until that is known, the entry chains its bucket. */
static Number *solve(const Search *search) {
  Number count = search->count;
  Number *dominators = HUGE_ARRAY(Number, count);
  AUTO_HUGE Number *semis = HUGE_ARRAY(Number, count);
  AUTO_HUGE Number *buckets = HUGE_ARRAY(Number, count);
  AUTO_HUGE Number *path = HUGE_ARRAY(Number, count);
  AUTO_HUGE Link *links = HUGE_ARRAY(Link, count);
  for (Number number = count; number-- > 0;) {
    for (Number waiting = buckets[number], next; waiting; waiting = next) {
      next = dominators[waiting];
      const Link *least = evaluate(links, waiting, number + 1, path);
      dominators[waiting] = least->label_semi < number ? least->label : number;
    }
    if (number == TOP) break;
    Number semi = semis[number] = find_semidominator(search, links, number, path);
    links[number] = (Link){search->parents[number], number, semi};
    dominators[number] = buckets[semi];
    buckets[semi] = number;
  }
  for (Number number = 1; number < count; number++)
    if (dominators[number] != semis[number]) dominators[number] = dominators[dominators[number]];
  return dominators;
}

/* A dominator has a lower number than all that it dominates, so two passes lay out the forest. */
static Dominators lay_out(const Search *search, const Number *nearest) {
  Number count = search->count;
  Dominators result = {count - 1, HUGE_ARRAY(Node, count), HUGE_ARRAY(Node, count),
                       HUGE_ARRAY(uint32_t, count)};
  AUTO_HUGE uint32_t *places = HUGE_ARRAY(uint32_t, count);
  for (Number number = count - 1; number > TOP; number--) {
    result.extents[search->nodes[number]] = ++places[number];
    places[nearest[number]] += places[number];
  }
  places[TOP] = 0;
  for (Number number = 1; number < count; number++) {
    Node node = search->nodes[number];
    uint32_t place = places[nearest[number]];
    places[nearest[number]] += result.extents[node];
    places[number] = place + 1;
    result.order[place] = node;
    result.parents[node] = search->nodes[nearest[number]];
  }
  return result;
}

Dominators dominators_find(const Marking *marking) {
  MEMORY_IS_FOR("working out what each block keeps alive");
  size_t room = (size_t)marking->graph->node_count + 1;
  Search search = {.marking = marking,
                   .count = 1,
                   .numbers = HUGE_ARRAY(Number, room),
                   .nodes = HUGE_ARRAY(Node, room),
                   .parents = HUGE_ARRAY(Number, room)};
  search.nodes[TOP] = NO_NODE;
  number_nodes(&search);
  reverse_edges(&search);
  huge_free(search.numbers);
  AUTO_HUGE Number *nearest = solve(&search);
  huge_free(search.parents);
  huge_free(search.first_source);
  huge_free(search.sources);
  Dominators dominators = lay_out(&search, nearest);
  huge_free(search.nodes);
  return dominators;
}

void dominators_clear(Dominators *dominators) {
  huge_free(dominators->parents);
  huge_free(dominators->order);
  huge_free(dominators->extents);
  *dominators = (Dominators){0};
}

void dominators_accumulate(const Dominators *dominators, uint64_t *weights) {
  for (Node place = dominators->count; place-- > 0;) {
    Node node = dominators->order[place];
    if (dominators->parents[node] != NO_NODE) weights[dominators->parents[node]] += weights[node];
  }
}

void dominators_sum_groups(const Dominators *dominators, const uint64_t *accumulated,
                           const uint32_t *groups, size_t group_count, uint64_t *totals) {
  AUTO_HUGE uint32_t *counted_until = HUGE_ARRAY(uint32_t, group_count + 1);
  for (Node place = 0; place < dominators->count; place++) {
    Node node = dominators->order[place];
    if (place < counted_until[groups[node]]) continue;
    counted_until[groups[node]] = place + dominators->extents[node];
    totals[groups[node]] += accumulated[node];
  }
}
