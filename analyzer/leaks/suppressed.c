#include "leaks/suppressed.h"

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
      if (rules[target] ||
          marking_safety(&retention->marking, target) != marking_safety(&retention->marking, node))
        continue;
      rules[target] = rules[node];
      queue[length++] = target;
    }
  }
  return rules;
}
