/* Allocates known amounts. The argument is how many orders of 1,000 bytes it takes.
 *
 * With N orders it makes N + 52 allocations, holds 1,000 N + 50,000 bytes at its peak, keeps 700
 * bytes in a global to the end, and loses 300. */
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
enum { MOST_ORDERS = 1000, SCRATCH_BLOCKS = 49 };

static void *volatile orders[MOST_ORDERS];
void *volatile price_list;

static inline __attribute__((always_inline)) void *new_order(void) { return malloc(1000); }

NOINLINE static void take_orders(long count) {
  for (long i = 0; i < count; i++) orders[i] = new_order();
}

NOINLINE static void print_invoice(void) { free(malloc(50000)); }

NOINLINE static void use_scratch(void) {
  for (int i = 0; i < SCRATCH_BLOCKS; i++) free(malloc(10));
}

NOINLINE static void load_prices(void) { price_list = malloc(700); }

NOINLINE static void lose_receipt(void) {
  orders[0] = malloc(300);
  orders[0] = NULL;
}

int main(int argc, char **argv) {
  long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  if (count > MOST_ORDERS) return 1;
  take_orders(count);
  print_invoice();
  for (long i = 0; i < count; i++) {
    free(orders[i]);
    orders[i] = NULL;
  }
  lose_receipt();
  use_scratch();
  load_prices();
  return 0;
}
