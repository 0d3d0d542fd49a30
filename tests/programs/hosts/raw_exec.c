/* It becomes its next image through syscall(), and passes on no environment.
 *
 * expect: live first_image<main 111
 * expect: live second_image<main 222
 */
#include "host.h"
#include <sys/syscall.h>

SITE(first_image)
SITE(second_image)

int main(int argc, char **argv) {
  if (argc == 2) return second_image(222) == NULL;
  first_image(111);
  CHECK(syscall(SYS_execve, "/nowhere", argv, NULL) == -1 && errno == ENOENT);
  syscall(SYS_execve, argv[0], (char *[]){argv[0], "again", NULL}, (char *[]){NULL});
  return 1;
}
