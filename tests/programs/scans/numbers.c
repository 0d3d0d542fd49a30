/* Holds, as plain numbers, the address of every byte of some blocks and of the 64 bytes after each.
 * It prints a line for each: its kind, its address, its size, and where its numbers are. An epoll
 * set holds one more number, from the middle of the first block.
 *
 * flags: -O1 -fno-pie -no-pie
 */
#include "truth.h"

#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>

enum { BYTES_AFTER = 64 };

static uintptr_t numbers[1 << 20];
static size_t count;

static char *describe(const char *kind, char *block, size_t size) {
  printf("%s %lu %zu %lu\n", kind, (uintptr_t)block, size, (uintptr_t)&numbers[count]);
  for (size_t i = 0; i < size + BYTES_AFTER; i++) numbers[count++] = (uintptr_t)block + i;
  return block;
}

static void *describe_blocks(void *unused) {
  static const size_t sizes[] = {1, 8, 21, 24, 40, 100, 1000, 4072, 4088, 4089, 5003, 40000};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    describe("block", filled(sizes[i]), sizes[i]);
  describe("block", used(aligned_alloc(256, 3000)), 3000);
  return unused;
}

int main(void) {
  char *first = describe("block", filled(10000), 10000);
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = first + 4321};
  int ends[2];
  REQUIRE(pipe(ends) == 0 && epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &event) == 0);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, describe_blocks, NULL) == 0);
  pthread_join(thread, NULL);
  describe_blocks(NULL);
  describe("block", filled(200001), 200001);
  describe("block", used(aligned_alloc(128, 200000)), 200000);

  describe("none", (char *)&numbers[100000], 5000);
  char *mapped = mmap(NULL, 64 * KiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  describe("none", memset(mapped, 1, 64 * KiB), 5000);
  char *freed = filled(50000);
  filled(50000);
  describe("none", freed + 24, 5000);
  free(freed);
  return 0;
}
