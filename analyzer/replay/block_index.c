/* Blocks lie in a few clusters, far apart. Each is cut into about as many equal buckets as it has
 * blocks, and a bucket knows the first block that ends above its start. */
#include "replay/block_index.h"

#include "base/radix_sort.h"

#define CLUSTER_GAP_BYTES (UINT64_C(1) << 28)

typedef struct {
  AddressRange range;
  unsigned shift;
  size_t first_bucket;
} Cluster;

static void sort_blocks(BlockIndex *index, const Live *live) {
  g_auto(Vector) keyed = {0};
  uint32_t count = 0;
  LiveIterator blocks = live_blocks(live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));)
    if (block->heap == HEAP_MALLOC && block->address < INT64_MAX)
      *VECTOR_AT(&keyed, Keyed, count++) = (Keyed){block->address, live_slot(live, block)};
  radix_sort(keyed.items, count);

  index->count = count;
  index->blocks = HUGE_ARRAY(const Block *, (size_t)count + 1);
  for (uint32_t i = 0; i < count; i++)
    index->blocks[i] = live_at_slot(live, ((const Keyed *)keyed.items)[i].value);
}

/* Where a free was missed, blocks can overlap. The later address then cuts the earlier block. */
static void measure_blocks(BlockIndex *index) {
  vector_reserve(&index->range_memory, (size_t)index->count + 1, sizeof(AddressRange));
  AddressRange *ranges = index->ranges = index->range_memory.items;
  ranges[index->count] = (AddressRange){UINT64_MAX, UINT64_MAX};
  for (uint32_t i = index->count; i-- > 0;) {
    const Block *block = index->blocks[i];
    uint64_t room = MIN(ranges[i + 1].start, INT64_MAX) - block->address;
    ranges[i] =
        (AddressRange){block->address, block->address + CLAMP(block->size, 1, MAX(room, 1))};
  }
}

/* Adds the cluster of blocks `first` to `last`, and returns where its buckets end. */
static size_t add_cluster(BlockIndex *index, uint32_t first, uint32_t last, size_t first_bucket) {
  Cluster cluster = {{index->ranges[first].start, index->ranges[last].end}, 0, first_bucket};
  uint64_t span = cluster.range.end - 1 - cluster.range.start;
  while (span >> cluster.shift > last - first) cluster.shift++;
  g_array_append_val(index->clusters, cluster);

  uint32_t *bucket = index->buckets + first_bucket;
  for (uint64_t step = 0; step <= span >> cluster.shift; step++) {
    while (index->ranges[first].end <= cluster.range.start + (step << cluster.shift)) first++;
    *bucket++ = first;
  }
  *bucket++ = last;
  return (size_t)(bucket - index->buckets);
}

BlockIndex *block_index_new(const Live *live) {
  BlockIndex *index = g_new0(BlockIndex, 1);
  sort_blocks(index, live);
  measure_blocks(index);
  index->clusters = g_array_new(FALSE, FALSE, sizeof(Cluster));
  index->buckets = HUGE_ARRAY(uint32_t, 2 * (size_t)index->count + 1);
  size_t buckets = 0;
  for (uint32_t first = 0, last = 0; last < index->count; last++) {
    if (index->ranges[last + 1].start < index->ranges[last].end + CLUSTER_GAP_BYTES) continue;
    buckets = add_cluster(index, first, last, buckets);
    first = last + 1;
  }
  return index;
}

void block_index_free(BlockIndex *index) {
  if (!index) return;
  g_free(index->blocks);
  g_free(index->buckets);
  g_array_unref(index->clusters);
  vector_clear(&index->range_memory);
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

void block_index_prefetch_bucket(const BlockIndex *index, uint64_t address) {
  if (index->count) __builtin_prefetch(bucket_of(index, nearest_cluster(index, address), address));
}

void block_index_prefetch_block(const BlockIndex *index, uint64_t address) {
  if (index->count)
    __builtin_prefetch(&index->ranges[*bucket_of(index, nearest_cluster(index, address), address)]);
}

uint32_t block_index_first_above(const BlockIndex *index, uint64_t address) {
  if (index->count == 0) return 0;
  const Cluster *cluster = nearest_cluster(index, address);
  const uint32_t *bucket = bucket_of(index, cluster, address);
  uint32_t low = bucket[0];
  for (uint32_t high = bucket[1]; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (index->ranges[middle].end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low + (address >= cluster->range.end);
}

uint32_t block_index_find(const BlockIndex *index, uint64_t address) {
  uint32_t place = block_index_first_above(index, address);
  return address_in(index->ranges[place], address) ? place : NO_BLOCK;
}
