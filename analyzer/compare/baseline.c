#include "compare/baseline.h"

#include "compare/matching.h"

/* The sites that read the same, in whichever process. A rebuilt module is matched by function
 * alone, so several places may have one key. */
typedef struct Place Place;
struct Place {
  uint64_t key, weight, block_bytes;
  bool has_line, is_paired;
  Place *next; /* With that key. */
};

typedef struct {
  Code *code;
  GPtrArray *all;        /* Place *, heaviest site first. */
  GHashTable *by_source; /* StackId -> Place * */
  GHashTable *by_key;    /* The first of each chain. */
} Places;

static void places_clear(Places *places) {
  g_hash_table_unref(places->by_key);
  g_hash_table_unref(places->by_source);
  g_ptr_array_unref(places->all);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Places, places_clear)

static void *source_of(const Places *places, const Site *site) {
  return GUINT_TO_POINTER(code_same_source(places->code, site->stack));
}

static Place *place_of(const Places *places, const Site *site) {
  return g_hash_table_lookup(places->by_source, source_of(places, site));
}

static Place *first_with_key(const Places *places, uint64_t key) {
  return g_hash_table_lookup(places->by_key, GSIZE_TO_POINTER(key));
}

static bool has_any_line(Code *code, StackId stack) {
  FOR_EACH_CALL(call, code, stack) {
    if (call.source->line && !(call.frame->module && call.frame->module->runtime)) return true;
  }
  return false;
}

static Place *add_place(Places *places, Matcher *matcher, const Site *site) {
  Place *place = g_new(Place, 1);
  *place = (Place){.key = matcher_key(matcher, site->stack),
                   .block_bytes = site->amount.bytes / MAX(site->amount.blocks, 1),
                   .has_line = has_any_line(places->code, site->stack)};
  place->next = first_with_key(places, place->key);
  g_ptr_array_add(places->all, place);
  g_hash_table_insert(places->by_source, source_of(places, site), place);
  g_hash_table_insert(places->by_key, GSIZE_TO_POINTER(place->key), place);
  return place;
}

static Places places_of(SitesOf sites, Code *other) {
  Places places = {sites.code, g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
                   g_hash_table_new(NULL, NULL)};
  g_autoptr(Matcher) matcher = matcher_new(sites.code, other);
  for (size_t i = 0; i < sites.list->count; i++) {
    const Site *site = &sites.list->sites[i];
    Place *place = place_of(&places, site) ?: add_place(&places, matcher, site);
    place->weight += site->weight;
  }
  return places;
}

static void add_site(SiteList *found, const Site *site, uint64_t weight) {
  SitePart part = site->parts[0];
  part.amount = site->amount;
  part.weight = weight;
  site_list_add(found, part);
}

/* ---- New sites ------------------------------------------------------------------------------- */

/* An old place stands for one new one, so a second leak in a function that had one is found. With
 * no lines it may have been any number of them. */
static void pair_places(const Places *now, const Places *old, bool needs_same_size) {
  for (guint i = 0; i < now->all->len; i++) {
    Place *place = now->all->pdata[i];
    for (Place *twin = first_with_key(old, place->key); twin && !place->is_paired;
         twin = twin->next) {
      if (twin->is_paired || (needs_same_size && twin->block_bytes != place->block_bytes)) continue;
      place->is_paired = true;
      twin->is_paired = twin->has_line;
    }
  }
}

void baseline_find_new(SitesOf now, SitesOf baseline, SiteList *found) {
  g_auto(Places) places = places_of(now, baseline.code);
  g_auto(Places) old = places_of(baseline, now.code);
  pair_places(&places, &old, true);
  pair_places(&places, &old, false);
  for (size_t i = 0; i < now.list->count; i++) {
    const Site *site = &now.list->sites[i];
    if (!place_of(&places, site)->is_paired) add_site(found, site, site->weight);
  }
}

/* ---- Sites that rose ------------------------------------------------------------------------- */

/* Returns what the old places with that key do not cover. */
static uint64_t take_from(const Places *old, uint64_t key, uint64_t weight) {
  for (Place *twin = first_with_key(old, key); twin; twin = twin->next) {
    uint64_t taken = MIN(weight, twin->weight);
    twin->weight -= taken;
    weight -= taken;
  }
  return weight;
}

/* The lightest take their share first, which leaves the rise to the heaviest. */
void baseline_find_risen(SitesOf now, SitesOf baseline, SiteList *found) {
  g_auto(Places) places = places_of(now, baseline.code);
  g_auto(Places) old = places_of(baseline, now.code);
  for (size_t i = now.list->count; i-- > 0;) {
    const Site *site = &now.list->sites[i];
    uint64_t rise = take_from(&old, place_of(&places, site)->key, site->weight);
    if (rise) add_site(found, site, rise);
  }
}
