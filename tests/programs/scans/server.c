/* A server at rest, to be snapshot. Its cache holds entries, each with a value of its own and all
 * with one shared schema. It has lost a list, and frees the cache before it exits. */
#include "truth.h"

enum { ENTRIES = 1000, LOST_NODES = 10 };

typedef struct Entry {
  struct Entry *next;
  void *value, *schema;
} Entry;

Entry *cache;
void *schema, *reserve, *secret;

const char *__lsan_default_suppressions(void) { // NOLINT
  return "# Ours\nleak:drop_on_purpose\nleak:never_called\n";
}

SITE void make_schema(void) { schema = filled(5000); }
SITE void *make_value(void) { return filled(1000); }

SITE void add_entry(void) {
  Entry *entry = filled(sizeof *entry);
  *entry = (Entry){cache, make_value(), schema};
  cache = entry;
}

SITE void make_nodes(void **list) {
  for (int i = 0; i < LOST_NODES; i++) push(list, 48);
}

SITE void drop_list(void) { make_nodes(zeroed(64)); }
SITE void drop_on_purpose(void) { *zeroed(128) = make_value(); }

static void free_cache(void) {
  while (cache) {
    Entry *entry = cache;
    cache = entry->next;
    free(entry->value);
    free(entry);
  }
}

int main(void) {
  disable_huge_pages();
  reserve = used(malloc(256 * MiB));
  secret = used(strdup("correct horse battery staple"));
  make_schema();
  for (int i = 0; i < ENTRIES; i++) add_entry();
  drop_list();
  drop_on_purpose();
  scrub_stack();

  char line[16];
  say("ready", getpid());
  REQUIRE(read(STDIN_FILENO, line, sizeof line) >= 0);
  say("resident", anonymous_rss());
  free_cache();
  return 0;
}
