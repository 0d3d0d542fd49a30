/* Like sshd, closes every descriptor that it did not open, and then opens files under those
 * numbers. The files must hold the program's bytes and no others, and the trace must carry on.
 *
 * expect: live before_closing<main 111
 * expect: live after_closing<main 222
 * expect: live churn 0
 * expect: allocations 200000
 */
#include "host.h"
#include <fcntl.h>

SITE(before_closing)
SITE(after_closing)
SITE(churn)

enum { FILES = 16, HIGHEST = 65535 };

int main(void) {
  before_closing(111);
  for (int descriptor = 3; descriptor <= HIGHEST; descriptor++) close(descriptor);

  int files[FILES];
  for (int i = 0; i < FILES; i++) {
    char name[16];
    snprintf(name, sizeof name, "data.%d", i);
    files[i] = open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    CHECK(write(files[i], "head ", 5) == 5);
  }

  uint32_t seed = 1;
  for (int i = 0; i < 200000; i++) free(churn(next_size(&seed)));
  after_closing(222);

  int intact = 0;
  for (int i = 0; i < FILES; i++) {
    char content[64];
    intact += write(files[i], "tail", 4) == 4 && pread(files[i], content, sizeof content, 0) == 9 &&
              memcmp(content, "head tail", 9) == 0;
  }
  printf("%d of %d files intact\n", intact, FILES);
}
