/* Makes its glibc look like one with another layout, in places that glibc itself never reads. A
 * joined thread has lost a block, and one block pins 72 MiB.
 *
 * usage: strange_glibc [arenas|threads|no-brk]
 * flags: -O1
 */
#include "truth.h"

#include <link.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static void *volatile survivor;

SITE void drop_in_frame(void) {
  void *volatile slots[64] = {filled(304)};
  (void)slots[0];
}

SITE void pin_heaps(void) {
  void *rows = NULL;
  for (int i = 0; i < 25000; i++) push(&rows, 3000);
  survivor = filled(3000);
  free_list(&rows);
}

static void *work(void *unused) {
  drop_in_frame();
  return unused;
}

static void *fragment(void *unused) {
  pin_heaps();
  return unused;
}

/* An empty bin points just below itself. No chunk is ever large enough for the last one. */
static int spoil_last_bin(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  void **last = NULL;
  for (int i = 0; strstr(module->dlpi_name, "/libc.so") && i < module->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    void **words = (void **)(module->dlpi_addr + segment->p_vaddr);
    bool is_data = segment->p_type == PT_LOAD && segment->p_flags & PF_W;
    for (size_t j = 2; is_data && j + 1 < segment->p_filesz / sizeof *words; j++)
      if (words[j] == &words[j - 2] && words[j + 1] == words[j]) last = &words[j];
  }
  if (last) last[0] = last[1] = NULL;
  return last != NULL;
}

/* Only the kernel reads it, and only for a robust mutex. */
static void spoil_descriptor(void) {
  struct robust_list_head *head;
  size_t size;
  REQUIRE(syscall(SYS_get_robust_list, 0, &head, &size) == 0);
  head->futex_offset = 0;
}

static void block_break(void) {
  char *end = sbrk(0);
  char *next = end + (-(uintptr_t)end & (4 * KiB - 1));
  REQUIRE(mmap(next, 4 * KiB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == next);
}

static void run(void *(*body)(void *)) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
  const char *oddity = argc > 1 ? argv[1] : "";
  disable_huge_pages();
  free(filled(24)); /* From glibc 2.42, this makes the tcache. */
  if (strcmp(oddity, "no-brk") == 0) {
    block_break();
    pin_heaps();
  } else {
    run(fragment);
  }
  run(work);
  if (strcmp(oddity, "arenas") == 0) REQUIRE(dl_iterate_phdr(spoil_last_bin, NULL));
  if (strcmp(oddity, "threads") == 0) spoil_descriptor();
  scrub_stack();
  return 0;
}
