/* The nearest pointer at the largest block has no type. The declared way leads through a small one.
 */
#include <stdlib.h>

struct page {
  char bytes[4000];
};

struct shelf {
  struct page *page;
};

struct {
  void *latest;
  struct shelf *shelf;
} app;

__attribute__((noipa)) static void make_page(void) {
  app.latest = app.shelf->page = calloc(1, sizeof(struct page));
}

int main(void) {
  app.shelf = calloc(1, sizeof(struct shelf));
  make_page();
}
