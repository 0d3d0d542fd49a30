#include "leaks/suppressed.h"

static Mark safety(const Retention *retention, Node node) {
  return MIN(retention->marking.marks[node], MARK_INDIRECT);
}

Suppression **find_suppressed(const Retention *retention, Suppressions *suppressions) {
  const PointerGraph *graph = &retention->graph;
  Suppression **rules = HUGE_ARRAY(Suppression *, (size_t)graph->block_count + 1);
  AUTO_HUGE Node *queue = HUGE_ARRAY(Node, (size_t)graph->block_count + 1);
  size_t length = 0;
  for (Node node = 0; node < graph->block_count; node++) {
    if (safety(retention, node) == MARK_REACHABLE) continue;
    rules[node] = suppressions_match(
        suppressions, state_bin(retention->state, retention_block(retention, node))->stack);
    if (rules[node]) queue[length++] = node;
  }
  for (size_t next = 0; next < length; next++) {
    Node node = queue[next];
    FOR_EACH_EDGE(edge, graph, node) {
      Node target = edge_target(*edge);
      if (rules[target] || safety(retention, target) != safety(retention, node)) continue;
      rules[target] = rules[node];
      queue[length++] = target;
    }
  }
  return rules;
}
