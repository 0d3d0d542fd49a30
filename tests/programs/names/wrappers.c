/* Allocates through wrappers with plain names, and through functions that only look like them. */
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline, noipa))

struct token {
  char text[400];
};

static void *volatile last;

APART void *obtain(size_t size) { return malloc(size); }
APART void *obtain_zeros(size_t size) { return memset(obtain(size), 0, size); }
static inline __attribute__((always_inline)) void *take(size_t size) { return malloc(size + 16); }
APART void *xmalloc(size_t size) { return malloc(size); }

APART struct token *token_alloc(int kind) {
  struct token *token = obtain_zeros(sizeof *token);
  token->text[0] = (char)kind;
  return token;
}

APART void read_file(void) { last = obtain(5000); }
APART void read_header(void) { last = obtain(300); }
APART void make_table(void) { last = obtain_zeros(2000); }
APART void make_index(void) { last = obtain_zeros(700); }
APART void push_small(void) { last = take(8); }
APART void push_large(void) { last = take(800); }
APART void load_once(void) { last = xmalloc(90); }
APART void set_title(void) { last = strdup("title"); }
APART void parse_number(void) { last = token_alloc(1); }
APART void parse_name(void) { last = token_alloc(2); }

int main(void) {
  for (int i = 0; i < 10; i++) {
    read_file();
    read_header();
    make_table();
    make_index();
    push_small();
    push_large();
    load_once();
    set_title();
    parse_number();
    parse_name();
  }
}
