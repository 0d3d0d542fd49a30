/* A daemon closes stdin and stderr, and later opens files that get those numbers.
 *
 * expect: live result<main 111
 */
#include "host.h"
#include "old_glibc.h"
#include <fcntl.h>

SITE(result)

int main(void) {
  close(STDIN_FILENO);
  close(STDERR_FILENO);
  closefrom(3);
  churn_blocks(50000);
  int first = open("first", O_RDWR | O_CREAT, 0600),
      second = open("second", O_RDWR | O_CREAT, 0600);
  churn_blocks(50000);
  result(111);
  printf("%d and %d, with %ld and %ld bytes\n", first, second, lseek(first, 0, SEEK_END),
         lseek(second, 0, SEEK_END));
}
