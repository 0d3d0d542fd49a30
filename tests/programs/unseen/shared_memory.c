/* Keeps one mapping of each shared kind, and gives back another. */
#include "truth.h"

#include <sys/mman.h>
#include <sys/shm.h>

SITE void *attach(size_t bytes) {
  int id = shmget(IPC_PRIVATE, bytes, 0600);
  void *start = shmat(id, NULL, 0);
  REQUIRE(shmctl(id, IPC_RMID, NULL) == 0 && start != MAP_FAILED);
  return start;
}

SITE void *map_memfd(size_t bytes) {
  int fd = memfd_create("frame", 0);
  REQUIRE(ftruncate(fd, (off_t)bytes) == 0);
  void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  return start;
}

SITE void *map_shared(size_t bytes) {
  return used(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

int main(void) {
  attach(MiB - 1);
  map_memfd(2 * MiB);
  map_shared(3 * MiB);
  REQUIRE(shmdt(attach(4 * MiB)) == 0);
  REQUIRE(munmap(map_memfd(MiB), MiB) == 0 && munmap(map_shared(MiB), MiB) == 0);
  REQUIRE(shmdt("no segment") == -1 && errno == EINVAL);
}
