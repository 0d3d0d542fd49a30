/* Answers "why is this still alive?" for the largest sites. */
#include "leaks/retainer_parts.h"

#include "base/radix_sort.h"

/* A longer path keeps its root and this many pointers at its end. */
enum { MAX_TRACED_POINTERS = 1000 };

typedef struct {
  Node origin; /* Leads a weighted majority vote among the site's blocks. */
  uint64_t lead;
  Node block; /* The nearest from there. */
  bool chosen;
} Example;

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

static Example *choose_examples(const Folding *folding) {
  Node blocks = folding->retention->graph.block_count;
  Example *examples = HUGE_ARRAY(Example, folding->retainers->holders->len);
  for (Node node = 0; node < blocks; node++) {
    Amount amount = selected_amount(folding->retention, node);
    vote(&examples[folding->holder_of[node]], folding->origins[node], amount.bytes + amount.blocks);
  }
  for (Node node = 0; node < blocks; node++) {
    Example *example = &examples[folding->holder_of[node]];
    if (folding->origins[node] != example->origin ||
        !selected_amount(folding->retention, node).blocks)
      continue;
    if (!example->chosen || folding->distances[node] < folding->distances[example->block])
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

static void add_path(const Folding *folding, Node block) {
  const Retention *retention = folding->retention;
  Node origin = folding->origins[block];
  HolderPath path = {folding->holder_of[block], retention_verdict(retention, block),
                     g_array_new(FALSE, FALSE, sizeof(HolderId)), folding->distances[block]};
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

void retainers_trace_paths(const Folding *folding) {
  const Retainers *retainers = folding->retainers;
  AUTO_HUGE Example *examples = choose_examples(folding);

  g_autofree Keyed *ranked = g_new0(Keyed, retainers->holders->len);
  size_t count = 0;
  for (HolderId id = 0; id < retainers->holders->len; id++)
    if (examples[id].chosen)
      ranked[count++] = (Keyed){~retainers_holder(retainers, id)->own.bytes, id};
  radix_sort(ranked, count);
  for (size_t i = 0; i < MIN(count, folding->limit); i++)
    add_path(folding, examples[ranked[i].value].block);
}
