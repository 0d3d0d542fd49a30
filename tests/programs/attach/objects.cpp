/* After a line of input it deletes an object from its start, and loses a new one. */
#include "truth.h"

struct Order {
  char text[720];
};

SITE void lose_order() { used(new Order()); }

int main() {
  Order *first = static_cast<Order *>(used(new Order()));
  char line;
  say("ready", getpid());
  REQUIRE(read(STDIN_FILENO, &line, 1) == 1);
  lose_order();
  delete first;
  scrub_stack();
  say("done", 0);
  return read(STDIN_FILENO, &line, 1) != 0;
}
