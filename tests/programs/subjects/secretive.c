/* Holds the variable SECRET in a live block, a lost block, a global and on its stack. */
#include "host.h"

char *kept, copy[64];

int main(void) {
  char local[sizeof copy];
  const char *secret = getenv("SECRET");
  CHECK(secret && strlen(secret) < sizeof copy);
  kept = strdup(secret);
  keep(strdup(secret));
  keep(strcpy(copy, secret));
  keep(strcpy(local, secret));
  await_line();
}
