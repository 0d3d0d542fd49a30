#include "lifecycle/own_page.h"

#include "common/os/sys.h"

enum { GENERATIONS = 6 };

/* One for each generation, since a child that wrote to its parent's would leave it unshared. */
static _Alignas(LARGEST_PAGE_BYTES) volatile char pages[GENERATIONS][LARGEST_PAGE_BYTES];
static unsigned forks;

void own_page_after_fork(void) {
  if (forks < GENERATIONS) pages[forks][0] = 1;
  forks++;
}

uint64_t own_page(void) { return forks && forks <= GENERATIONS ? (uint64_t)pages[forks - 1] : 0; }
