/* Blocks behind typed pointers, and behind some that must not be believed. */
#include <stdlib.h>

#define SITE __attribute__((noipa)) static

struct link {
  struct link *next, *previous;
};

struct job {
  struct link link;
  char command[112];
};

struct text {
  size_t length;
  char bytes[];
};

typedef struct {
  struct text *name;
  long count;
} Row;

struct apple {
  char bytes[64];
};
struct pear {
  char bytes[64];
};

struct entry {
  struct entry *next;
  char *key;
};

struct {
  int verbose;
  struct entry *buckets[2000];
  struct link *jobs;
  Row *rows;
  void *context;
  char *inside;
  union {
    struct apple *apple;
    struct pear *pear;
  } fruit;
  struct apple *stale;
  struct pear *ripe;
  struct apple *cast, *wrapped, *beside;
  void *baskets[10];
  struct apple *among;
} app;

SITE struct entry *make_entry(void) { return calloc(1, sizeof(struct entry)); }
SITE char *make_key(void) { return calloc(1, 100); }
SITE struct text *make_name(void) { return calloc(1, 50); }
SITE void make_job(void) {
  struct job *job = calloc(1, sizeof *job);
  app.jobs = &job->link;
}
SITE void make_rows(void) { app.rows = calloc(10, sizeof(Row)); }
SITE void make_context(void) { app.context = calloc(1, sizeof(struct apple)); }
SITE void make_fruit(void) { app.fruit.pear = calloc(1, sizeof(struct pear)); }
SITE void make_inside(void) { app.inside = (char *)calloc(1, 64) + 8; }

SITE void make_disputed(void) {
  app.ripe = calloc(1, sizeof(struct pear));
  app.stale = (struct apple *)app.ripe;
}

SITE struct pear *make_cast(void) { return calloc(1, sizeof(struct pear)); }
SITE void *obtain(size_t size) { return calloc(1, size); }

SITE void make_wrapped(void) {
  struct pear *pear = obtain(sizeof *pear);
  app.wrapped = (struct apple *)pear;
}

SITE void make_beside(void) {
  struct pear *pear = app.ripe;
  struct apple *apple = calloc(1, sizeof *apple);
  apple->bytes[0] = pear->bytes[0];
  app.beside = apple;
}

/* It loses most of them. */
SITE void fill_basket(int number) { app.baskets[number % 10] = calloc(1, sizeof(struct pear)); }

SITE struct link *make_link(void) { return calloc(1, sizeof(struct link)); }

SITE void lose_ring(void) {
  struct link *first = make_link();
  first->previous = make_link();
  first->previous->next = first;
}

int main(void) {
  for (int i = 0; i < 10; i++) lose_ring();
  for (volatile int i = 0; i < 6000; i++) {
    struct entry *entry = make_entry();
    *entry = (struct entry){app.buckets[i % 2000], make_key()};
    if (i >= 100) app.buckets[i % 2000] = entry;
  }
  make_job();
  make_rows();
  for (volatile int i = 0; i < 10; i++) app.rows[i].name = make_name();
  make_context();
  make_fruit();
  make_inside();
  make_disputed();
  app.cast = (struct apple *)make_cast();
  make_wrapped();
  make_beside();
  for (volatile int i = 0; i < 50; i++) fill_basket(i);
  app.among = app.baskets[0];
}
