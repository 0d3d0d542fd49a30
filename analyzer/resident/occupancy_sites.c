#include "resident/occupancy_sites.h"

#include "analysis/classifier.h"

struct OccupancySites {
  Occupancy *occupancy;
  const HeapShape *shape;
  const OccupancyOptions *options;
  bool unfiltered;
  Vector latest;  /* By stack: one more than the index of its latest site, or 0. */
  Vector earlier; /* By site: likewise, the one before it with the same stack. */
};

OccupancySites *occupancy_sites_new(Occupancy *occupancy, const HeapShape *shape,
                                    const OccupancyOptions *options) {
  OccupancySites *sites = g_new(OccupancySites, 1);
  *sites = (OccupancySites){occupancy, shape, options,
                            .unfiltered = filter_is_default(shape->state->analysis->filter)};
  return sites;
}

void occupancy_sites_free(OccupancySites *sites) {
  if (!sites) return;
  vector_clear(&sites->latest);
  vector_clear(&sites->earlier);
  g_free(sites);
}

/* By default the program's own mappings are listed too, since they are resident like any block. */
static bool is_wanted(const OccupancySites *sites, const Block *block) {
  return sites->unfiltered ? heap_kind(block->heap) != ON_POOLS
                           : state_selects(sites->shape->state, block);
}

static const Process *allocator_of(const OccupancySites *sites, const Block *block) {
  if (!live_is_inherited(sites->shape->state->live, block)) return sites->shape->state->process;
  const Analysis *analysis = sites->shape->state->analysis;
  return analysis_process(
      analysis, analysis_thread(analysis, state_bin(sites->shape->state, block)->thread)->upid);
}

static OccupancySite *site_of(OccupancySites *sites, const Block *block) {
  GArray *all = sites->occupancy->sites;
  const Process *process = allocator_of(sites, block);
  const Bin *bin = state_bin(sites->shape->state, block);
  uint32_t *latest = VECTOR_AT(&sites->latest, uint32_t, bin->stack);
  for (uint32_t row = *latest; row; row = *VECTOR_AT(&sites->earlier, uint32_t, row - 1)) {
    OccupancySite *site = &g_array_index(all, OccupancySite, row - 1);
    if (site->process == process && site->heap == block->heap) return site;
  }
  *VECTOR_AT(&sites->earlier, uint32_t, all->len) = *latest;
  g_array_append_val(all, ((OccupancySite){process, bin->stack, bin->group, .heap = block->heap}));
  *latest = all->len;
  return &g_array_index(all, OccupancySite, all->len - 1);
}

static void add_to_category(OccupancySites *sites, const Block *block, Amount amount,
                            uint64_t resident) {
  GArray *categories = sites->occupancy->categories;
  CategoryId id = category_of(sites->shape->state->analysis, state_bin(sites->shape->state, block));
  if (id >= categories->len) g_array_set_size(categories, id + 1U);
  OccupancyCategory *category = &g_array_index(categories, OccupancyCategory, id);
  category->id = id;
  amount_add(&category->amount, amount);
  category->resident_bytes += resident;
}

void occupancy_sites_add(OccupancySites *sites, const Block *block, uint64_t resident,
                         uint64_t overhead) {
  if (!is_wanted(sites, block)) return;
  Amount amount = block_amount(sites->shape->state->process, block);
  OccupancySite *site = site_of(sites, block);
  amount_add(&site->amount, amount);
  site->resident_bytes += resident;
  site->age_ns += (double)excess(sites->shape->time, block->time) * (double)amount.blocks;
  add_to_category(sites, block, amount, resident);
  if (block->heap != HEAP_MALLOC) return;

  SizeClass *class = &sites->occupancy->sizes[size_class_of(block->size)];
  amount_add(&class->amount, amount);
  class->resident_bytes += resident;
  class->overhead_bytes += overhead;
}

void occupancy_sites_pin(OccupancySites *sites, const Block *block, AddressRange where,
                         uint64_t on_pages, uint64_t beneath) {
  if (!is_wanted(sites, block)) return;
  uint64_t bytes = on_pages + beneath;
  OccupancySite *site = site_of(sites, block);
  site->pinned_on_pages += on_pages;
  site->pinned_beneath += beneath;
  if (block_is_object(block)) site->pinned_in_pymalloc += bytes;
  sites->occupancy->sizes[size_class_of(block->size)].pinned_bytes += bytes;

  uint64_t middle = where.start + range_bytes(where) / 2;
  const Neighbourhood *neighbourhood = neighbours_at(sites->options->neighbours, middle);
  if (!neighbourhood) return;
  stack_vote(&site->neighbour, neighbourhood->vote.stack, bytes);
  site->neighbour_bytes += (double)bytes;
  site->neighbour_byte_ns += (double)bytes * neighbourhood->lifetime_byte_ns / neighbourhood->bytes;
}
