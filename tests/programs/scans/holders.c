/* Each site is held in several ways, of which the nearest or the first is never the main one.
 *
 * flags: -O1
 */
#include "heapledger.h"
#include "truth.h"

enum { MANY = 1000, FEW = 3, BYTES = 1000, FIELDS = 20 };

void *a_few, *most, *z_few;
struct {
  long counter;
  void *sessions, *audit_log;
} server;
void *array[FIELDS], *large_array[2 * MANY];
void *a_cursor, *queue;
struct {
  void **table, **statistics;
} app;
void **owner;
_Thread_local void *per_thread;

SITE void put_entry(void **list) { push(list, BYTES); }
SITE void put_field(void **list) { push(list, BYTES); }
SITE void put_element(void **list) { push(list, BYTES); }
SITE void put_slot(void **list) { push(list, BYTES); }
SITE void put_queued(void) { push(&queue, BYTES); }
SITE void put_local(void) { push(&per_thread, BYTES); }
SITE void put_owned(void **list) { push(list, BYTES); }

SITE void **make_table(void) { return zeroed(MANY * sizeof(void *)); }
SITE void **make_row(void) { return zeroed(sizeof(void *)); }
SITE void **make_statistics(void) { return zeroed(sizeof(void *)); }
SITE void *make_payload(void) { return filled(BYTES); }

SITE void fill_table(void) {
  app.table = make_table();
  app.statistics = make_statistics();
  for (int i = 0; i < MANY; i++) {
    void **row = app.table[i] = make_row();
    *app.statistics = *row = make_payload();
  }
}

SITE void fill_lists(void) {
  for (int i = 0; i < MANY; i++) {
    put_entry(i < FEW ? &a_few : i < MANY - FEW + 1 ? &most : &z_few);
    put_field(i % 4 ? &server.audit_log : &server.sessions);
    put_element(&array[i % FIELDS]);
    put_queued();
    put_local();
    if (i == MANY - FEW) a_cursor = queue;
  }
  for (int i = 0; i < 2 * MANY; i++) put_slot(&large_array[i]);
}

int main(void) {
  fill_lists();
  fill_table();
  owner = zeroed(sizeof(void *));
  void **volatile in_use = *owner = zeroed(sizeof(void *));
  for (int i = 0; i < MANY; i++) put_owned(in_use);
  heapledger_snapshot();
  return !in_use;
}
