#include "leaks/node_queue.h"

enum { MANY = 64, DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS, IGNORED_BITS = 4, NODE_BITS = 31 };

static void sort_by_digit(const Node *from, Node *to, size_t count, unsigned shift) {
  size_t places[DIGITS + 1] = {0};
  for (size_t i = 0; i < count; i++) places[(from[i] >> shift) % DIGITS + 1]++;
  for (size_t digit = 1; digit < DIGITS; digit++) places[digit] += places[digit - 1];
  for (size_t i = 0; i < count; i++) to[places[(from[i] >> shift) % DIGITS]++] = from[i];
}

static void swap_halves(Queue *queue) {
  Vector present = queue->present;
  queue->present = queue->later;
  queue->later = present;
}

static void sort_few(Node *nodes, size_t count) {
  for (size_t i = 1; i < count; i++) {
    Node node = nodes[i];
    size_t place = i;
    for (; place && nodes[place - 1] >> IGNORED_BITS > node >> IGNORED_BITS; place--)
      nodes[place] = nodes[place - 1];
    nodes[place] = node;
  }
}

/* Both ways give one order, so that two nodes keep theirs whichever others wait with them. */
void queue_deepen(Queue *queue) {
  size_t count = queue->present_count = queue->later_count;
  queue->next = queue->later_count = 0;
  swap_halves(queue);
  if (count < MANY) {
    sort_few(queue->present.items, count);
    return;
  }
  vector_reserve(&queue->later, count, sizeof(Node));
  for (unsigned shift = IGNORED_BITS; shift < NODE_BITS; shift += DIGIT_BITS) {
    sort_by_digit(queue->present.items, queue->later.items, count, shift);
    swap_halves(queue);
  }
}

void queue_clear(Queue *queue) {
  vector_clear(&queue->present);
  vector_clear(&queue->later);
}
