#include "top/lifetime.h"

#include "base/error.h"

#include <string.h>

#define GROWTH "AaBf"
#define DECLINE "aAfB"

/* A meaning has no capitals but those of its markers. */
static const LifetimeRule rules[] = {
    {"aAf", "live", "live at A", 1},
    {"afA", "before", "freed by A", 1},
    {"Aaf", "after", "allocated from A on", 1},
    {DECLINE, "decline", "live at A, and freed by B", 2},
    {GROWTH, "growth", "allocated between A and B, and still live at B", 2},
    {"aAfaBf", "growth-vs-decline", "growth from A to B, with decline as negative", 2},
    {"AfB", "frees", "freed between A and B", 2},
    {"AaB", "allocations", "allocated between A and B", 2},
    {"AafB", "short-lived", "allocated and freed between A and B", 2},
    {"aABf", "long-lived", "live from A to B", 2},
    {"AaBCf", "leaks", "allocated between A and B, and still live at C", 3},
    {"AaBfC", "limited-lifetime", "allocated between A and B, and freed between B and C", 3},
    {"aABfC", "long-lived-decline", "live from A to B, and freed by C", 3},
    {"AaBCfD", "specific-lifetime", "allocated between A and B, and freed between C and D", 4},
    {"aBAf", "live-between", "live at some time between A and B", 2},
    {0},
};

const LifetimeRule *lifetime_rules(void) { return rules; }

/* Other tools have these rules, so people will ask for them. */
static bool is_about_paging(const char *name) {
  return strcmp(name, "AoB") == 0 || strcmp(name, "AiB") == 0 ||
         g_ascii_strcasecmp(name, "paged-out") == 0 || g_ascii_strcasecmp(name, "paged-in") == 0;
}

const LifetimeRule *lifetime_rule_find(const char *name, GError **error) {
  g_autofree char *readable = g_strdelimit(g_strdup(name), "_ ", '-');
  if (is_about_paging(readable)) {
    fail(error,
         "'%s' cannot be answered, because a recording does not say when a page left memory or "
         "came back. `heapledger fragmentation --at snapshot:N` shows what was resident at a scan, "
         "and the rule live-between selects the blocks that were live at some time between A and B",
         name);
    return NULL;
  }
  g_autoptr(GString) all = g_string_new(NULL);
  for (const LifetimeRule *rule = rules; rule->name; rule++) {
    if (strcmp(name, rule->short_name) == 0 || g_ascii_strcasecmp(readable, rule->name) == 0)
      return rule;
    g_string_append_printf(all, "%s%s (%s)", all->len ? ", " : "", rule->name, rule->short_name);
  }
  fail(error, "'%s' is not a lifetime rule; they are %s", name, all->str);
  return NULL;
}

/* A short name spells an order: each of a and f lies between the markers on either side of it. */
static bool in_order(const char *name, uint64_t allocated, uint64_t freed,
                     const uint64_t *markers) {
  uint64_t lowest = 0;
  uint64_t highest_event = 0;
  for (; *name; name++) {
    if (g_ascii_isupper(*name)) {
      lowest = markers[*name - 'A'];
      if (highest_event > lowest) return false;
      highest_event = 0;
    } else {
      highest_event = *name == 'a' ? allocated : freed;
      if (highest_event < lowest) return false;
    }
  }
  return true;
}

int lifetime_match(const LifetimeRule *rule, uint64_t allocated, uint64_t freed,
                   const uint64_t *markers) {
  const char *name = rule->short_name;
  if (strcmp(name, "aAfaBf") != 0) return in_order(name, allocated, freed, markers);
  if (in_order(GROWTH, allocated, freed, markers)) return 1;
  return in_order(DECLINE, allocated, freed, markers) ? -1 : 0;
}

bool lifetime_looks_before_markers(const LifetimeRule *rule) {
  return g_str_has_prefix(rule->short_name, "af");
}
bool lifetime_looks_after_markers(const LifetimeRule *rule) {
  return g_str_has_suffix(rule->short_name, "af");
}
