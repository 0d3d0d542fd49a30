#include "analysis/sites.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/radix_sort.h"

#include <stdlib.h>

/* Parts that may be one site, since their frames lie in the same functions. Finding that out needs
 * only symbol tables, and a family's weight bounds that of every site in it. */
typedef struct {
  SitePart *parts;
  size_t count;
  uint64_t weight;
} Family;

typedef struct {
  uint64_t key;
  SitePart part;
} KeyedPart;

void site_list_add(SiteList *list, SitePart part) {
  *VECTOR_AT(&list->parts, SitePart, list->part_count++) = part;
  amount_add(&list->total, part.amount);
  list->weight += part.weight;
}

void site_list_add_amount(SiteList *list, const Process *process, const Bin *bin, Amount amount) {
  if (!amount.blocks) return;
  site_list_add(list, (SitePart){.process = process,
                                 .stack = bin->stack,
                                 .amount = amount,
                                 .weight = amount.bytes,
                                 .order = bin->group,
                                 .heap = bin->heap});
}

void site_list_clear(SiteList *list) {
  g_free(list->sites);
  vector_clear(&list->parts);
  *list = (SiteList){0};
}

static uint64_t function_key(Code *code, FrameId id) {
  const char *function = frame_function(code_frame(code, id));
  return hash_step(function ? (uintptr_t)function : id, 0) | 1;
}

static uint64_t family_key(const SiteList *list, Code *code, Vector *frame_keys,
                           const SitePart *part) {

  uint64_t key = hash_step(part->process->upid, (uint64_t)part->kind << 32);
  if (list->sets_objects_apart) key = hash_step(key, part->heap == HEAP_PYMALLOC);
  FOR_EACH_FRAME(frame, code->stacks, part->stack) {
    uint64_t *known = VECTOR_AT(frame_keys, uint64_t, frame);
    if (!*known) *known = function_key(code, frame);
    key = hash_step(key, *known);
  }
  return key;
}

static int by_key_then_weight(const void *left, const void *right) {
  const KeyedPart *a = left;
  const KeyedPart *b = right;
  return ORDER_OF(a->key, b->key) ?: ORDER_OF(b->part.weight, a->part.weight) ?: ORDER_OF(a->part.order, b->part.order);
}

/* Sorts `parts` by the keys in `keyed`, and appends each run of one key to `families`. */
static void split_by_key(SitePart *parts, KeyedPart *keyed, size_t count, GArray *families) {
  if (count > 1) qsort(keyed, count, sizeof *keyed, by_key_then_weight);
  for (size_t i = 0; i < count; i++) {
    parts[i] = keyed[i].part;
    if (i == 0 || keyed[i].key != keyed[i - 1].key)
      g_array_append_val(families, ((Family){.parts = &parts[i]}));
    Family *family = &g_array_index(families, Family, families->len - 1);
    family->count++;
    family->weight += parts[i].weight;
  }
}

static int heavier_family(const void *left, const void *right) {
  const Family *a = left;
  const Family *b = right;
  return ORDER_OF(b->weight, a->weight) ?: ORDER_OF(a->parts->process->upid, b->parts->process->upid)
             ?: ORDER_OF(a->parts->order, b->parts->order) ?: ORDER_OF(a->parts->kind, b->parts->kind);
}

/* A part of each key brings most families together, in linear time. */
static GArray *find_families(SiteList *list, Code *code) {
  enum { UNSORTED_BITS = 34 };
  SitePart *parts = list->parts.items;
  size_t count = list->part_count;
  g_auto(Vector) frame_keys = {0};
  g_autofree uint64_t *keys = g_new(uint64_t, count);
  g_autofree Keyed *order = g_new(Keyed, count);
  for (size_t i = 0; i < count; i++) {
    keys[i] = family_key(list, code, &frame_keys, &parts[i]);
    order[i] = (Keyed){keys[i] >> UNSORTED_BITS, i};
  }
  radix_sort(order, count);
  g_autofree KeyedPart *keyed = g_new(KeyedPart, count);
  for (size_t i = 0; i < count; i++)
    keyed[i] = (KeyedPart){keys[order[i].value], parts[order[i].value]};
  GArray *families = g_array_new(false, false, sizeof(Family));
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && order[end].key == order[first].key) end++;
    split_by_key(parts + first, keyed + first, end - first, families);
  }
  return families;
}

/* Moves the `count` heaviest of the families from `first` on to there, in order, and any others
 * that weigh as much as the last. Returns where they end. */
static guint sort_heaviest(GArray *families, guint first, size_t count) {
  Family *rest = &g_array_index(families, Family, first);
  guint left = families->len - first, taken = 0;
  g_autofree Keyed *weights = g_new(Keyed, left);
  for (guint i = 0; i < left; i++) weights[i] = (Keyed){rest[i].weight, i};
  radix_sort(weights, left);
  uint64_t least = weights[left - MIN(count, left)].key;
  for (guint i = 0; i < left; i++) {
    Family family = rest[i];
    if (family.weight < least) continue;
    rest[i] = rest[taken];
    rest[taken++] = family;
  }
  qsort(rest, taken, sizeof *rest, heavier_family);
  return first + taken;
}

/* How many of their outermost frames all of its stacks have in common. */
static size_t count_shared_frames(const Family *family, const Stacks *stacks) {
  FrameId first[STACK_CAPACITY], other[STACK_CAPACITY];
  size_t depth = stack_frames(stacks, family->parts->stack, first), shared = depth;
  for (size_t i = 1; i < family->count && shared; i++) {
    size_t other_depth = stack_frames(stacks, family->parts[i].stack, other), same = 0;
    while (same < MIN(shared, other_depth) &&
           first[depth - 1 - same] == other[other_depth - 1 - same])
      same++;
    shared = same;
  }
  return shared;
}

/* The frames that they share need no looking up, which spares most reports the C library's lines.
 */
static void split_into_sites(const Family *family, Code *code, GArray *sites) {
  g_autofree KeyedPart *keyed = g_new(KeyedPart, family->count);
  size_t shared = count_shared_frames(family, code->stacks);
  for (size_t i = 0; i < family->count; i++)
    keyed[i] =
        (KeyedPart){code_hash_source(code, family->parts[i].stack, shared), family->parts[i]};
  split_by_key(family->parts, keyed, family->count, sites);
}

static Site site_of(const Family *family) {
  const SitePart *first = family->parts;
  Site site = {.process = first->process,
               .stack = first->stack,
               .heap = first->heap,
               .kind = first->kind,
               .weight = family->weight,
               .parts = first,
               .part_count = family->count};
  for (size_t i = 0; i < family->count; i++) amount_add(&site.amount, first[i].amount);
  return site;
}

/* Whether `limit` of the sites so far weigh at least `weight`. It sorts them. */
static bool outweigh(GArray *sites, size_t limit, uint64_t weight) {
  g_array_sort(sites, heavier_family);
  return g_array_index(sites, Family, limit - 1).weight >= weight;
}

void site_list_rank(SiteList *list, Code *code, size_t limit) {
  enum { SPARE_FAMILIES = 16 }; /* For each site that is wanted, since a family may split. */
  if (!list->part_count) return;
  g_autoptr(GArray) families = find_families(list, code);
  g_autoptr(GArray) sites = g_array_new(false, false, sizeof(Family));
  guint done = 0, sorted = 0;
  for (size_t next_check = limit ?: SIZE_MAX; done < families->len; done++) {
    if (done == sorted)
      sorted = sort_heaviest(
          families, done, limit ? SPARE_FAMILIES * (MIN(limit, families->len) + done) : SIZE_MAX);
    const Family *family = &g_array_index(families, Family, done);
    if (sites->len >= next_check) {
      if (outweigh(sites, limit, family->weight)) break;
      next_check = sites->len + sites->len / 2;
    }
    split_into_sites(family, code, sites);
  }
  g_array_sort(sites, heavier_family);

  list->count = limit ? MIN(limit, sites->len) : sites->len;
  list->cut = done < families->len || list->count < sites->len;
  list->sites = g_renew(Site, list->sites, list->count);
  for (size_t i = 0; i < list->count; i++)
    list->sites[i] = site_of(&g_array_index(sites, Family, i));
}
