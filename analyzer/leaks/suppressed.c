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
    Verdict verdict = retention_verdict(retention, node);
    StackId stack = state_bin(retention->state, retention_block(retention, node))->stack;
    rules[node] = suppressions_match(suppressions, stack, verdict);
    if (rules[node] && suppression_spreads(rules[node], verdict)) queue[length++] = node;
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
