#include "pages/page_tally.h"

/* The main heap lies many terabytes from the libraries, and all other mappings close to them. */
#define MAPPED_AREA_REACH (UINT64_C(1) << 41)
/* No heap holds a larger block in practice, and each page of one would cost a step. */
#define LARGEST_TALLIED_BLOCK (UINT64_C(1) << 30)

/* An arena's first heap starts with the arena itself, and the later ones with a short header. */
enum { LATER_HEAP_FIRST_BLOCK = 1024 };

static bool in_mapped_area(const PageTally *tally, uint64_t address) {
  /* Some aarch64 kernels have only 39 bits of address. */
  uint64_t reach = MIN(MAPPED_AREA_REACH, tally->c_library / 8 ?: MAPPED_AREA_REACH);
  return address - (tally->c_library - reach) < 2 * reach;
}

/* The arena that a new heap continues is that in which its thread allocated last. */
static uint32_t guess_arena(PageTally *tally, const Block *first, Utid thread) {
  if (!tally->glibc || !in_mapped_area(tally, first->address)) return 0;
  bool continues = first->address % ZONE_BYTES < LATER_HEAP_FIRST_BLOCK;
  for (guint i = tally->zones.all->len; continues && i-- > 0;) {
    const Zone *zone = tally->zones.all->pdata[i];
    if (zone->arena && zone->thread == thread) return zone->arena;
  }
  return tally->arenas++;
}

static Zone *add_zone(PageTally *tally, uint64_t address, const Block *first, Utid thread) {
  Zone *zone = g_new0(Zone, 1);
  zone->base = zone_base(address);
  zone->arena = guess_arena(tally, first, thread);
  zone->low_water = ZONE_PAGES;
  zone_table_add(&tally->zones, zone);
  return zone;
}

static void touch_page(Zone *zone, uint32_t page) {
  zone->pages[page] = PAGE_VACATED;
  zone->touched++;
  zone->low_water = MIN(zone->low_water, page);
  zone->high_water = MAX(zone->high_water, page + 1);
}

static void set_unproven(PageTally *tally, Zone *zone, uint32_t page, bool unproven) {
  tally->unproven = tally->unproven - zone->unproven[page] + unproven;
  zone->unproven[page] = unproven;
}

/* glibc writes a header at each end of a block. */
static void enter_doubtful_page(PageTally *tally, Zone *zone, uint32_t page, AddressRange range) {
  uint64_t start = zone->base + page * tally->page;
  if (zone->pages[page] == PAGE_UNUSED) touch_page(zone, page);
  set_unproven(tally, zone, page, range.start < start && start + tally->page <= range.end);
  tally->occupied_unproven += zone->unproven[page];
}

static void occupy(PageTally *tally, const Block *block, Utid thread, AddressRange range) {
  uint64_t size = tally->page;
  for (uint64_t address = page_floor(range.start, size); address < range.end; address += size) {
    Zone *zone = zone_table_find(&tally->zones, address) ?: add_zone(tally, address, block, thread);
    uint32_t page = page_in_zone(address, size);
    if (G_UNLIKELY(zone->pages[page] == PAGE_UNUSED || zone->unproven[page]))
      enter_doubtful_page(tally, zone, page, range);
    bool first = zone->pages[page]++ == PAGE_VACATED;
    zone->occupied += first;
    tally->occupied += first;
    zone->ceiling = MAX(zone->ceiling, page + 1);
    zone->thread = thread;
  }
  tally->most_occupied = MAX(tally->most_occupied, tally->occupied);
}

static void vacate(PageTally *tally, AddressRange range) {
  uint64_t size = tally->page;
  for (uint64_t address = page_floor(range.start, size); address < range.end; address += size) {
    Zone *zone = zone_table_find(&tally->zones, address);
    if (G_UNLIKELY(!zone)) return;
    uint32_t page = page_in_zone(address, size);
    bool last = --zone->pages[page] == PAGE_VACATED;
    tally->occupied_unproven -= zone->unproven[page];
    zone->occupied -= last;
    tally->occupied -= last;
  }
}

/* Only these can be direct, so the set is seldom searched. */
static bool may_be_direct(const PageTally *tally, const Block *block) {
  if (block->size > LARGEST_TALLIED_BLOCK) return true;
  return tally->glibc ? starts_like_a_mapping(block, tally->page)
                      : block->size >= GLIBC_HIGHEST_MMAP_THRESHOLD;
}

static bool is_direct(PageTally *tally, const Block *block) {
  if (!tally->glibc || block->size > LARGEST_TALLIED_BLOCK) return true;
  const Zone *zone = zone_table_find(&tally->zones, block->address);
  bool in_a_heap = zone && (zone->occupied || block->size < tally->mmap_threshold);
  return in_mapped_area(tally, block->address) && !in_a_heap;
}

static void count_mapping(PageTally *tally, const Block *block, int64_t sign) {
  uint64_t change = is_private_mapping(block) ? (uint64_t)sign * block->size : 0;
  tally->mapping_bytes += change;
  if (is_go_heap(block)) tally->go_bytes += change;
}

static void add_to_zones(PageTally *tally, const Block *block, Utid thread) {
  if (block->address >= INT64_MAX) return;
  AddressRange range = block_footprint(block, tally->glibc, tally->page);
  occupy(tally, block, thread, range);
  tally->requested += block->size;
  tally->footprint += range_bytes(range);
}

static bool remove_from_zones(PageTally *tally, const Block *block) {
  if (block->address >= INT64_MAX) return false;
  AddressRange range = block_footprint(block, tally->glibc, tally->page);
  vacate(tally, range);
  tally->requested -= block->size;
  tally->footprint -= range_bytes(range);
  return true;
}

static PageTally *empty_tally(uint64_t page) {
  PageTally *tally = g_new(PageTally, 1);
  *tally = (PageTally){.page = page, .arenas = 1, .direct = g_hash_table_new(NULL, NULL)};
  zone_table_init(&tally->zones);
  return tally;
}

static PageTally *objects_of(PageTally *tally) {
  if (G_UNLIKELY(!tally->objects)) tally->objects = empty_tally(tally->page);
  return tally->objects;
}

/* Only a damaged trace has a larger one. */
static bool is_in_known_arena(const PageTally *tally, const Block *object) {
  return !tally->joined_late && object->size <= PYMALLOC_LARGEST_BLOCK;
}

void page_tally_add(PageTally *tally, const Block *block, Utid thread) {
  if (block->heap != HEAP_MALLOC) {
    count_mapping(tally, block, 1);
  } else if (block_is_object(block)) {
    if (is_in_known_arena(tally, block))
      add_to_zones(objects_of(tally), block, thread);
    else
      tally->direct_bytes += block->size;
  } else if (G_UNLIKELY(may_be_direct(tally, block)) && is_direct(tally, block)) {
    g_hash_table_add(tally->direct, GSIZE_TO_POINTER(block->address));
    tally->direct_bytes += block->size;
  } else {
    add_to_zones(tally, block, thread);
  }
}

bool page_tally_remove(PageTally *tally, const Block *block) {
  if (block->heap != HEAP_MALLOC) {
    count_mapping(tally, block, -1);
  } else if (block_is_object(block)) {
    if (is_in_known_arena(tally, block)) return remove_from_zones(objects_of(tally), block);
    tally->direct_bytes -= block->size;
  } else if (G_UNLIKELY(may_be_direct(tally, block)) &&
             g_hash_table_remove(tally->direct, GSIZE_TO_POINTER(block->address))) {
    tally->direct_bytes -= block->size;
    if (block->size < GLIBC_HIGHEST_MMAP_THRESHOLD)
      tally->mmap_threshold = MAX(tally->mmap_threshold, block->size);
  } else {
    return remove_from_zones(tally, block);
  }
  return false;
}

uint32_t zone_settle_ceiling(Zone *zone) {
  if (!zone->occupied) zone->ceiling = 0;
  while (zone->ceiling && zone->pages[zone->ceiling - 1] <= PAGE_VACATED) zone->ceiling--;
  return zone->ceiling;
}

static void forget_if_free(PageTally *tally, Zone *zone, uint32_t page) {
  if (zone->pages[page] != PAGE_VACATED) return;
  zone->pages[page] = PAGE_UNUSED;
  zone->touched--;
  set_unproven(tally, zone, page, false);
}

void page_tally_drop_arena(PageTally *tally, const Block *arena) {
  for (uint64_t offset = 0; tally->objects && offset < MIN(arena->size, ZONE_BYTES);
       offset += tally->page) {
    uint64_t address = arena->address + offset;
    Zone *zone = zone_table_find(&tally->objects->zones, address);
    if (zone) forget_if_free(tally->objects, zone, address % ZONE_BYTES / tally->page);
  }
}

static void forget_free_pages(PageTally *tally, Zone *zone, uint32_t end) {
  for (uint32_t page = zone->low_water; page < end && zone->touched > zone->occupied; page++)
    forget_if_free(tally, zone, page);
  if (end == zone->high_water) zone->high_water = zone_settle_ceiling(zone);
}

void page_tally_trim(PageTally *tally) {

  if (!tally->glibc) return;
  g_autofree bool *past_top = g_new0(bool, tally->arenas);
  past_top[0] = true;
  for (guint i = tally->zones.all->len; i-- > 0;) {
    Zone *zone = tally->zones.all->pdata[i];
    forget_free_pages(tally, zone,
                      past_top[zone->arena] ? zone->high_water : zone_settle_ceiling(zone));
    past_top[zone->arena] = true;
  }
}

static PageTally *copy_alone(const PageTally *parent) {
  PageTally *tally = g_memdup2(parent, sizeof *parent);
  zone_table_init(&tally->zones);
  for (guint i = 0; i < parent->zones.all->len; i++)
    zone_table_add(&tally->zones, g_memdup2(parent->zones.all->pdata[i], sizeof(Zone)));
  tally->direct = g_hash_table_new(NULL, NULL);
  GHashTableIter direct;
  g_hash_table_iter_init(&direct, parent->direct);
  for (void *address; g_hash_table_iter_next(&direct, &address, NULL);)
    g_hash_table_add(tally->direct, address);
  return tally;
}

static uint64_t find_c_library(const Process *process) {
  for (guint i = 0; i < process->modules->len; i++) {
    const LoadedModule *loaded = &g_array_index(process->modules, LoadedModule, i);
    if (loaded->module->runtime) return loaded->start;
  }
  return 0;
}

PageTally *page_tally_new(const Process *process, const PageTally *parents) {
  PageTally *tally = parents ? copy_alone(parents) : empty_tally(page_size_of(process));
  if (tally->objects) tally->objects = copy_alone(tally->objects);
  if (parents) return tally;
  tally->glibc = uses_glibc(process);
  tally->joined_late = process_joined_late(process);
  tally->mmap_threshold = GLIBC_FIRST_THRESHOLD;
  tally->c_library = find_c_library(process);
  return tally;
}

void page_tally_free(PageTally *tally) {
  for (PageTally *next; tally; tally = next) {
    next = tally->objects;
    zone_table_clear(&tally->zones);
    g_hash_table_unref(tally->direct);
    g_free(tally);
  }
}

static bool is_sound(const PageTally *tally, const Zone *zone, const Analysis *analysis) {
  return zone->arena < tally->arenas && zone->thread < analysis->threads->len &&
         MAX(zone->ceiling, MAX(zone->low_water, zone->high_water)) <= ZONE_PAGES;
}

static DEFINE_SHAPE(zone_shape, Zone, 40 + 3 * ZONE_PAGES, SAVED(base), SAVED(arena), SAVED(thread),
                    SAVED(occupied), SAVED(touched), SAVED(ceiling), SAVED(low_water),
                    SAVED(high_water));

static DEFINE_SHAPE(tally_shape, PageTally, 128 + sizeof(ZoneTable), SAVED(glibc), SAVED(arenas),
                    SAVED(joined_late), SAVED(occupied), SAVED(most_occupied), SAVED(unproven),
                    SAVED(occupied_unproven), SAVED(requested), SAVED(footprint),
                    SAVED(direct_bytes), SAVED(mmap_threshold), SAVED(mapping_bytes),
                    SAVED(go_bytes), SAVED(c_library));

static void archive_zone(void *self, Archive *archive) {
  Zone *zone = self;
  archive_shaped(archive, zone, zone_shape());
  archive_rows(archive, zone->pages, sizeof zone->pages / sizeof(uint32_t), sizeof(uint32_t));
  archive_rows(archive, zone->unproven, sizeof zone->unproven / sizeof(uint32_t), sizeof(uint32_t));
}

static void archive_alone(PageTally *tally, const Analysis *analysis, Archive *archive) {
  archive_shaped(archive, tally, tally_shape());
  zone_table_archive(&tally->zones, sizeof(Zone), archive_zone, archive);
  archive_require(archive, tally->arenas && tally->arenas <= tally->zones.all->len + 1);
  for (guint i = 0; i < tally->zones.all->len; i++)
    archive_require(archive, is_sound(tally, tally->zones.all->pdata[i], analysis));

  guint count = 0;
  g_autofree void **addresses = g_hash_table_get_keys_as_array(tally->direct, &count);
  g_autoptr(GArray) direct = g_array_new(false, false, sizeof *addresses);
  archive_array(archive, g_array_append_vals(direct, addresses, count));
  if (!archive->loading) return;
  g_hash_table_remove_all(tally->direct);
  for (guint i = 0; i < direct->len; i++)
    g_hash_table_add(tally->direct, g_array_index(direct, void *, i));
}

void page_tally_archive(PageTally *tally, const Analysis *analysis, Archive *archive) {
  archive_alone(tally, analysis, archive);
  if (archive_count(archive, tally->objects != NULL))
    archive_alone(objects_of(tally), analysis, archive);
  else
    g_clear_pointer(&tally->objects, page_tally_free);
}
