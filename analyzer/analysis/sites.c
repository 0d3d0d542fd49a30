#include "analysis/sites.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/radix_sort.h"

/* Parts that may be one site, since their frames lie in the same functions. Finding that out needs
 * only symbol tables, and a family's weight bounds that of every site in it. */
typedef struct {
  const SitePart *heaviest;
  uint64_t weight;
  uint32_t first, count; /* In the members. */
} Family;

/* There may be millions of parts, so only their indexes are moved. */
typedef struct {
  const SitePart *parts;
  Keyed *members;
} Ranker;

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
  g_free(list->shown_parts);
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

static int heavier_part(const void *left, const void *right, G_GNUC_UNUSED void *unused) {
  const SitePart *a = left, *b = right;
  return ORDER_OF(b->weight, a->weight) ?: ORDER_OF(a->order, b->order);
}

static const SitePart *member_part(const Ranker *ranker, size_t member) {
  return &ranker->parts[ranker->members[member].value];
}

/* Sorts some members by their keys, and appends each run of one key to `families`. */
static void split_by_key(const Ranker *ranker, uint32_t first, uint32_t count, GArray *families) {
  const Keyed *members = ranker->members;
  radix_sort(ranker->members + first, count);
  for (uint32_t i = first; i < first + count;) {
    Family family = {member_part(ranker, i), .first = i};
    for (; i < first + count && members[i].key == members[family.first].key; i++) {
      const SitePart *part = member_part(ranker, i);
      if (heavier_part(part, family.heaviest, NULL) < 0) family.heaviest = part;
      family.weight += part->weight;
      family.count++;
    }
    g_array_append_val(families, family);
  }
}

static const Family *family_at(const GArray *families, Keyed place) {
  return &g_array_index(families, Family, place.value);
}

/* Their indexes, by weight and then by process, order and kind. The caller frees them. */
static Keyed *rank_families(const GArray *families) {
  guint count = families->len;
  Keyed *ranked = g_new(Keyed, count);
  for (guint i = 0; i < count; i++)
    ranked[i] = (Keyed){g_array_index(families, Family, i).heaviest->kind, i};
  radix_sort(ranked, count);
  for (guint i = 0; i < count; i++) {
    const SitePart *part = family_at(families, ranked[i])->heaviest;
    ranked[i].key = (uint64_t)part->process->upid << 32 | part->order;
  }
  radix_sort(ranked, count);
  for (guint i = 0; i < count; i++) ranked[i].key = ~family_at(families, ranked[i])->weight;
  radix_sort(ranked, count);
  return ranked;
}

static GArray *find_families(const Ranker *ranker, const SiteList *list, Code *code) {
  g_auto(Vector) frame_keys = {0};
  for (uint32_t i = 0; i < list->part_count; i++)
    ranker->members[i] = (Keyed){family_key(list, code, &frame_keys, &ranker->parts[i]), i};
  GArray *families = g_array_sized_new(false, false, sizeof(Family), list->part_count);
  split_by_key(ranker, 0, list->part_count, families);
  return families;
}

/* How many of their outermost frames all of its stacks have in common. */
static size_t count_shared_frames(const Ranker *ranker, const Family *family,
                                  const Stacks *stacks) {
  FrameId first[STACK_CAPACITY], other[STACK_CAPACITY];
  size_t depth = stack_frames(stacks, member_part(ranker, family->first)->stack, first);
  size_t shared = depth;
  for (size_t i = 1; i < family->count && shared; i++) {
    size_t other_depth = stack_frames(stacks, member_part(ranker, family->first + i)->stack, other);
    size_t same = 0;
    while (same < MIN(shared, other_depth) &&
           first[depth - 1 - same] == other[other_depth - 1 - same])
      same++;
    shared = same;
  }
  return shared;
}

/* The frames that they share need no looking up, which spares most reports the C library's lines.
 */
static void split_into_sites(const Ranker *ranker, const Family *family, Code *code,
                             GArray *sites) {
  size_t shared = count_shared_frames(ranker, family, code->stacks);
  for (size_t i = family->first; i < family->first + family->count; i++)
    ranker->members[i].key = code_hash_source(code, member_part(ranker, i)->stack, shared);
  split_by_key(ranker, family->first, family->count, sites);
}

/* Whether `limit` of the sites so far weigh at least `weight`. */
static bool outweigh(const GArray *sites, size_t limit, uint64_t weight) {
  size_t count = 0;
  for (guint i = 0; i < sites->len; i++) count += g_array_index(sites, Family, i).weight >= weight;
  return count >= limit;
}

/* Splits the heaviest families, until no other could hold one of the first `limit` sites. */
static GArray *find_sites(const Ranker *ranker, SiteList *list, Code *code, size_t limit) {
  g_autoptr(GArray) families = find_families(ranker, list, code);
  g_autofree Keyed *ranked = rank_families(families);
  GArray *sites = g_array_new(false, false, sizeof(Family));
  guint done = 0;
  for (size_t next_check = limit ?: SIZE_MAX; done < families->len; done++) {
    const Family *family = family_at(families, ranked[done]);
    if (sites->len >= next_check) {
      if (outweigh(sites, limit, family->weight)) break;
      next_check = sites->len + sites->len / 2;
    }
    split_into_sites(ranker, family, code, sites);
  }
  list->count = limit ? MIN(limit, sites->len) : sites->len;
  list->cut = done < families->len || list->count < sites->len;
  return sites;
}

/* Copies its parts to `parts`. */
static Site site_of(const Ranker *ranker, const Family *family, SitePart *parts) {
  const SitePart *first = family->heaviest;
  Site site = {.process = first->process,
               .stack = first->stack,
               .heap = first->heap,
               .kind = first->kind,
               .weight = family->weight,
               .parts = parts,
               .part_count = family->count};
  for (size_t i = 0; i < family->count; i++) {
    parts[i] = *member_part(ranker, family->first + i);
    amount_add(&site.amount, parts[i].amount);
  }
  g_qsort_with_data(parts, (int)family->count, sizeof *parts, heavier_part, NULL);
  return site;
}

void site_list_rank(SiteList *list, Code *code, size_t limit) {
  if (!list->part_count) return;
  g_autofree Keyed *members = g_new(Keyed, list->part_count);
  Ranker ranker = {list->parts.items, members};
  g_autoptr(GArray) sites = find_sites(&ranker, list, code, limit);
  g_autofree Keyed *ranked = rank_families(sites);
  size_t shown = 0;
  for (size_t i = 0; i < list->count; i++) shown += family_at(sites, ranked[i])->count;
  SitePart *parts = list->shown_parts = g_new(SitePart, shown);
  list->sites = g_new(Site, list->count);
  for (size_t i = 0; i < list->count; parts += list->sites[i++].part_count)
    list->sites[i] = site_of(&ranker, family_at(sites, ranked[i]), parts);
}
