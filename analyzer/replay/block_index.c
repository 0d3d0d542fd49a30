/* Blocks lie in a few clusters, far apart. Each is cut into equal buckets, about one for each
 * block, and a bucket knows the first block that ends above its start. */
#include "replay/block_index.h"

#include "base/memory.h"
#include "base/radix_sort.h"

#define CLUSTER_GAP_BYTES (UINT64_C(1) << 28)

typedef struct {
  AddressRange range;
  uint32_t first, last; /* Its blocks. */
  unsigned shift;
  size_t first_bucket;
} Cluster;

enum { DISCARDED_AT_ONCE = 1 << 20, LOOKAHEAD = 16 };

static void sort_blocks(BlockIndex *index, const Live *live) {
  g_auto(Vector) memory = {0};
  uint32_t count = 0;
  LiveIterator blocks = live_blocks(live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));)
    if (block->heap == HEAP_MALLOC && block->address < INT64_MAX)
      *VECTOR_AT(&memory, Keyed, count++) =
          (Keyed){block->address, (uint32_t)(block - index->table)};
  Keyed *keyed = memory.items;
  radix_sort_in_place(keyed, count);

  index->count = count;
  for (uint32_t i = 0; i < count; i++) {
    if (i % DISCARDED_AT_ONCE == 0) discard_pages(keyed, i * sizeof *keyed);
    packed_array_append(&index->slots, keyed[i].value);
  }
  packed_array_finish(&index->slots);
}

/* For a walk upwards. */
static inline AddressRange next_range(const BlockIndex *index, uint32_t place) {
  if (index->count - place > LOOKAHEAD)
    __builtin_prefetch(block_index_at(index, place + LOOKAHEAD));
  return block_index_range(index, place);
}

/* Also finds out whether blocks overlap. */
static void find_clusters(BlockIndex *index) {
  AddressRange next = block_index_range(index, 0);
  Cluster cluster = {.range = next};
  for (uint32_t place = 0; place < index->count; place++) {
    uint64_t end = next.end;
    next = next_range(index, place + 1);
    index->has_overlaps |= end > MIN(next.start, INT64_MAX);
    if (next.start < end + CLUSTER_GAP_BYTES) continue;
    cluster.range.end = MIN(end, INT64_MAX);
    cluster.last = place;
    g_array_append_val(index->clusters, cluster);
    cluster = (Cluster){next, .first = place + 1};
  }
}

/* Bisecting a bucket costs mispredicted branches, so a few blocks get several buckets each. */
static size_t buckets_per_block(const BlockIndex *index) {
  enum { CACHED_BUCKETS = 1 << 18, MOST_PER_BLOCK = 16 };
  return CLAMP(CACHED_BUCKETS / index->count, 1, MOST_PER_BLOCK);
}

/* Returns where its buckets end. */
static size_t fill_buckets(BlockIndex *index, Cluster *cluster, size_t first_bucket) {
  uint64_t start = cluster->range.start, span = cluster->range.end - 1 - start;
  uint32_t place = cluster->first, *bucket = index->buckets + first_bucket;
  cluster->first_bucket = first_bucket;
  size_t most = (cluster->last - place + 1) * buckets_per_block(index);
  while (span >> cluster->shift >= most) cluster->shift++;
  uint64_t end = block_index_range(index, place).end;
  for (uint64_t step = 0; step <= span >> cluster->shift; step++) {
    while (end <= start + (step << cluster->shift)) end = next_range(index, ++place).end;
    *bucket++ = place;
  }
  *bucket++ = cluster->last;
  return (size_t)(bucket - index->buckets);
}

BlockIndex *block_index_new(const Live *live) {
  MEMORY_IS_FOR("sorting the live blocks");
  live_make_room(live);
  BlockIndex *index = g_new0(BlockIndex, 1);
  index->table = live_at_slot(live, 0);
  index->clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
  sort_blocks(index, live);
  find_clusters(index);
  return index;
}

void block_index_speed_up(BlockIndex *index) {
  if (!index->count) return;
  index->buckets =
      HUGE_ARRAY(uint32_t, index->count * buckets_per_block(index) + index->clusters->len);
  size_t used = 0;
  for (guint i = 0; i < index->clusters->len; i++)
    used = fill_buckets(index, &g_array_index(index->clusters, Cluster, i), used);
}

void block_index_shrink(BlockIndex *index) { g_clear_pointer(&index->buckets, huge_free); }

void block_index_free(BlockIndex *index) {
  if (!index) return;
  packed_array_clear(&index->slots);
  huge_free(index->buckets);
  g_array_unref(index->clusters);
  g_free(index);
}

/* The last cluster that starts at or below `address`, or else the first. */
static const Cluster *nearest_cluster(const BlockIndex *index, uint64_t address) {
  const Cluster *base = (const Cluster *)index->clusters->data;
  for (size_t count = index->clusters->len; count > 1; count -= count / 2)
    base += base[count / 2].range.start <= address ? count / 2 : 0;
  return base;
}

static inline const uint32_t *bucket_of(const BlockIndex *index, const Cluster *cluster,
                                        uint64_t address) {
  uint64_t inside = CLAMP(address, cluster->range.start, cluster->range.end - 1);
  return &index->buckets[cluster->first_bucket +
                         ((inside - cluster->range.start) >> cluster->shift)];
}

/* The first from `low` that ends above `address`, or else `high`. */
static inline uint32_t bisect(const BlockIndex *index, uint32_t low, uint32_t high,
                              uint64_t address) {
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (block_index_range(index, middle).end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

uint32_t block_index_first_above(const BlockIndex *index, uint64_t address) {
  if (!index->buckets) return bisect(index, 0, index->count, address);
  const Cluster *cluster = nearest_cluster(index, address);
  const uint32_t *bucket = bucket_of(index, cluster, address);
  return bisect(index, bucket[0], bucket[1], address) + (address >= cluster->range.end);
}

uint32_t block_index_find(const BlockIndex *index, uint64_t address) {
  uint32_t place = block_index_first_above(index, address);
  return address_in(block_index_range(index, place), address) ? place : NO_BLOCK;
}

static inline uint32_t find_between(const BlockIndex *index, uint32_t low, uint32_t high,
                                    uint64_t address) {
  if (address_in(block_index_range(index, low), address)) return low;
  uint32_t place = bisect(index, low + 1, high, address);
  return address_in(block_index_range(index, place), address) ? place : NO_BLOCK;
}

/* Each loop starts the cache misses that the next one would wait for. */
void block_index_find_all(const BlockIndex *index, const uint64_t *addresses, size_t count,
                          uint32_t *places) {
  for (size_t i = 0; !index->buckets && i < count; i++)
    places[i] = block_index_find(index, addresses[i]);
  if (!index->buckets) return;
  const uint32_t *buckets[FOUND_AT_ONCE];
  for (size_t i = 0; i < count; i++) {
    buckets[i] = bucket_of(index, nearest_cluster(index, addresses[i]), addresses[i]);
    __builtin_prefetch(buckets[i]);
  }
  for (size_t i = 0; i < count; i++) packed_array_prefetch_group(&index->slots, *buckets[i]);
  for (size_t i = 0; i < count; i++) packed_array_prefetch(&index->slots, *buckets[i]);
  for (size_t i = 0; i < count; i++) {
    uint32_t low = buckets[i][0], high = buckets[i][1];
    __builtin_prefetch(block_index_at(index, low));
    if (high - low > 1) __builtin_prefetch(block_index_at(index, low + (high - low) / 2));
  }
  for (size_t i = 0; i < count; i++)
    places[i] = find_between(index, buckets[i][0], buckets[i][1], addresses[i]);
}
