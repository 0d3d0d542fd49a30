/* Answers "why is this still alive?" for the largest sites. */
#include "reports/retainers.h"

#include "base/radix_sort.h"

/* A longer path keeps its root and this many pointers at its end. */
enum { MAX_TRACED_POINTERS = 1000 };

typedef struct {
  Node origin; /* Leads a weighted majority vote among the site's blocks. */
  uint64_t lead;
  Node block; /* The nearest from there. */
  bool chosen;
} Example;

typedef struct {
  Retainers *retainers;
  const Retention *retention;
  const HolderId *holder_of;
  const Node *origins;
  const uint32_t *distances;
} Tracer;

static void vote(Example *example, Node origin, uint64_t weight) {
  if (example->origin == origin) {
    example->lead += weight;
  } else if (example->lead >= weight) {
    example->lead -= weight;
  } else {
    example->origin = origin;
    example->lead = weight - example->lead;
  }
}

static Example *choose_examples(const Tracer *tracer) {
  Node blocks = tracer->retention->graph.block_count;
  Example *examples = g_new0(Example, tracer->retainers->holders->len);
  for (Node node = 0; node < blocks; node++) {
    Amount amount = selected_amount(tracer->retention, node);
    vote(&examples[tracer->holder_of[node]], tracer->origins[node], amount.bytes + amount.blocks);
  }
  for (Node node = 0; node < blocks; node++) {
    Example *example = &examples[tracer->holder_of[node]];
    if (tracer->origins[node] != example->origin ||
        !selected_amount(tracer->retention, node).blocks)
      continue;
    if (!example->chosen || tracer->distances[node] < tracer->distances[example->block])
      example->block = node;
    example->chosen = true;
  }
  return examples;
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

static void add_path(const Tracer *tracer, Node block) {
  const Retention *retention = tracer->retention;
  Node origin = tracer->origins[block];
  HolderPath path = {tracer->holder_of[block], retention_verdict(retention, block),
                     g_array_new(FALSE, FALSE, sizeof(HolderId)), tracer->distances[block]};
  for (Node node = block, left = MAX_TRACED_POINTERS; node != origin && left; left--) {
    step_back(path.steps, tracer->holder_of[node]);
    node = retention->marking.holders[node];
  }
  step_back(path.steps, tracer->holder_of[origin]);
  if (!retention_root(retention, origin)) step_back(path.steps, holder_above(retention, origin));
  for (guint i = 0; i < path.steps->len; i++)
    retainers_holder(tracer->retainers, g_array_index(path.steps, HolderId, i))->shown = true;
  g_array_append_val(tracer->retainers->paths, path);
}

void retainers_trace_paths(Retainers *retainers, const Retention *retention,
                           const HolderId *holder_of, size_t limit) {
  g_autofree uint32_t *distances = g_new(uint32_t, (size_t)retention->graph.node_count + 1);
  g_autofree Node *origins = marking_origins(&retention->marking, distances);
  Tracer tracer = {retainers, retention, holder_of, origins, distances};
  g_autofree Example *examples = choose_examples(&tracer);

  g_autofree Keyed *ranked = g_new0(Keyed, retainers->holders->len);
  size_t count = 0;
  for (HolderId id = 0; id < retainers->holders->len; id++)
    if (examples[id].chosen)
      ranked[count++] = (Keyed){~retainers_holder(retainers, id)->own.bytes, id};
  radix_sort(ranked, count);
  for (size_t i = 0; i < MIN(count, limit); i++) add_path(&tracer, examples[ranked[i].value].block);
}
