/* Answers "why is this still alive?" for the largest sites. */
#include "leaks/retainer_parts.h"

#include "base/order.h"
#include "base/radix_sort.h"

/* A longer path keeps its root and this many pointers at its end. */
enum { MAX_TRACED_POINTERS = 1000 };

/* The blocks of a site that are reached through the same sites from the same root. */
typedef struct {
  uint32_t top; /* The branch at which it starts. */
  Node block;   /* The nearest of them. */
  Amount amount;
  uint64_t of_top; /* The weight of all the site's routes from there. */
} Route;

/* Blocks of no size count too. */
static uint64_t weight_of(const Route *route) { return route->amount.bytes + route->amount.blocks; }

/* One more than each node's branch in the tree of the marking's paths, as a HUGE_ARRAY. */
static uint32_t *fold_paths(Folder *folder) {
  const Marking *marking = &folder->folding->retention->marking;
  uint32_t *places = HUGE_ARRAY(uint32_t, (size_t)marking->graph->node_count + 1);
  g_auto(Vector) unplaced = {0};
  for (Node block = 0; block < marking->graph->block_count; block++) {
    size_t count = 0;
    Node node = block;
    for (; node != NO_NODE && !places[node]; node = marking->holders[node])
      *VECTOR_AT(&unplaced, Node, count++) = node;
    for (uint32_t branch = node == NO_NODE ? NO_PARENT : places[node] - 1; count-- > 0;) {
      node = *VECTOR_AT(&unplaced, Node, count);
      branch = folder_place(folder, branch, node);
      places[node] = branch + 1;
    }
  }
  return places;
}

/* `known` maps a branch and a site to one more than the index of their route. */
static Route *route_of(const Folder *folder, GArray *routes, GHashTable *known, uint32_t branch,
                       Node block) {
  void *key = GSIZE_TO_POINTER((uint64_t)branch << 32 | folder->folding->holder_of[block]);
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
  if (!place) {
    uint32_t top = branch;
    while (branch_at(folder->branches, top)->parent != NO_PARENT)
      top = branch_at(folder->branches, top)->parent;
    place = g_array_append_val(routes, ((Route){.top = top, .block = block}))->len;
    g_hash_table_insert(known, key, GUINT_TO_POINTER(place));
  }
  return &g_array_index(routes, Route, place - 1);
}

static GArray *find_routes(const Folding *folding) {
  g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Branch));
  g_autoptr(GHashTable) branch_places = g_hash_table_new(NULL, NULL);
  Folder folder = {branches, branch_places, folding};
  AUTO_HUGE uint32_t *places = fold_paths(&folder);
  GArray *routes = g_array_new(FALSE, FALSE, sizeof(Route));
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  for (Node block = 0; block < folding->retention->graph.block_count; block++) {
    Amount amount = selected_amount(folding->retention, block);
    if (!amount.blocks) continue;
    Route *route = route_of(&folder, routes, known, places[block] - 1, block);
    amount_add(&route->amount, amount);
    if (folding->distances[block] < folding->distances[route->block]) route->block = block;
  }
  return routes;
}

static void *top_key(const Folding *folding, const Route *route) {
  return GSIZE_TO_POINTER((uint64_t)route->top << 32 | folding->holder_of[route->block]);
}

/* By site: the heaviest route from the root that holds most of it. A HUGE_ARRAY. */
static Route *choose_routes(const Folding *folding) {
  g_autoptr(GArray) routes = find_routes(folding);
  const Route *first = (const Route *)(void *)routes->data;
  g_autoptr(GHashTable) weights = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < routes->len; i++) {
    void *key = top_key(folding, &first[i]);
    size_t weight = GPOINTER_TO_SIZE(g_hash_table_lookup(weights, key)) + weight_of(&first[i]);
    g_hash_table_insert(weights, key, GSIZE_TO_POINTER(weight));
  }
  Route *chosen = HUGE_ARRAY(Route, folding->retainers->holders->len);
  for (guint i = 0; i < routes->len; i++) {
    Route route = first[i], *best = &chosen[folding->holder_of[route.block]];
    route.of_top = GPOINTER_TO_SIZE(g_hash_table_lookup(weights, top_key(folding, &route)));
    if ((ORDER_OF(route.of_top, best->of_top) ?: ORDER_OF(weight_of(&route), weight_of(best))) > 0)
      *best = route;
  }
  return chosen;
}

/* The steps are built from the site backwards. One that is there already closes a loop. */
static void step_back(GArray *steps, HolderId holder) {
  for (guint i = 0; i < steps->len; i++) {
    if (g_array_index(steps, HolderId, i) != holder) continue;
    g_array_remove_range(steps, 0, i);
    return;
  }
  g_array_prepend_val(steps, holder);
}

static void add_path(const Folding *folding, const Route *route) {
  Node block = route->block;
  const Retention *retention = folding->retention;
  Node origin = folding->origins[block];
  HolderPath path = {folding->holder_of[block],
                     retention_verdict(retention, block),
                     g_array_new(FALSE, FALSE, sizeof(HolderId)),
                     folding->distances[block],
                     route->amount,
                     {0}};
  for (Node node = block, left = MAX_TRACED_POINTERS; node != origin && left; left--) {
    step_back(path.steps, folding->holder_of[node]);
    node = retention->marking.holders[node];
  }
  step_back(path.steps, folding->holder_of[origin]);
  if (!retention_root(retention, origin)) step_back(path.steps, holder_above(folding, origin));
  for (guint i = 0; i < path.steps->len; i++)
    retainers_holder(folding->retainers, g_array_index(path.steps, HolderId, i))->shown = true;
  g_array_append_val(folding->retainers->paths, path);
}

static void split_between_holders(const Folding *folding) {
  const Retention *retention = folding->retention;
  GArray *paths = folding->retainers->paths;
  AUTO_HUGE Holders **by_site = HUGE_ARRAY(Holders *, folding->retainers->holders->len);
  for (guint i = 0; i < paths->len; i++)
    by_site[g_array_index(paths, HolderPath, i).site] =
        &g_array_index(paths, HolderPath, i).holders;
  AUTO_HUGE Node *entries = marking_entries(&retention->marking);
  for (Node block = 0; block < retention->graph.block_count; block++) {
    Holders *holders = by_site[folding->holder_of[block]];
    const Root *whole = retention_root(retention, folding->origins[block]);
    if (!holders || !whole || !retention_selects(retention, block)) continue;
    Root root = retention_holder(retention,
                                 (PathStart){folding->origins[block], entries[block] - 1}, block);
    holders_add(holders, &root, selected_amount(retention, block).bytes);
  }
  for (guint i = 0; i < paths->len; i++) holders_rank(&g_array_index(paths, HolderPath, i).holders);
}

void retainers_trace_paths(const Folding *folding) {
  const Retainers *retainers = folding->retainers;
  AUTO_HUGE Route *routes = choose_routes(folding);

  g_autofree Keyed *ranked = g_new0(Keyed, retainers->holders->len);
  size_t count = 0;
  for (HolderId id = 0; id < retainers->holders->len; id++)
    if (routes[id].amount.blocks)
      ranked[count++] = (Keyed){~retainers_holder(retainers, id)->own.bytes, id};
  radix_sort(ranked, count);
  for (size_t i = 0; i < MIN(count, folding->limit); i++)
    add_path(folding, &routes[ranked[i].value]);
  split_between_holders(folding);
}
