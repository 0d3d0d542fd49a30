#include "index/store.h"

#include "base/spill.h"
#include "index/store_file.h"

#include <errno.h>

enum {
  MOST_BYTES_IN_MEMORY = 8 << 20, /* Of parts that are not in the file, if there is a disk. */
  TOLERATED_DEAD_BYTES = 256 << 10,
  INSISTENT_TRIES = 3000,
  INSISTENT_PAUSE_US = 20 * 1000,
};

struct Store {
  bool has_directory;
  StoreFile file;
  Shelf memory, temporary;
  GHashTable *images; /* By id, a GArray of Part, oldest first. */
  uint64_t most_bytes;
  bool changed;
  int obstacle; /* An errno, or 0. */
};

static GArray *parts_of(const Store *store, uint64_t image_id) {
  return g_hash_table_lookup(store->images, GSIZE_TO_POINTER(image_id));
}

static Part *part_at(const GArray *parts, guint index) {
  return &g_array_index(parts, Part, index);
}

static void add_part(Store *store, Part part) {
  GArray *parts = parts_of(store, part.name.image_id);
  if (!parts) {
    parts = g_array_new(false, false, sizeof(Part));
    g_hash_table_insert(store->images, GSIZE_TO_POINTER(part.name.image_id), parts);
  }
  g_array_append_val(parts, part);
}

static bool is_named(const Part *part, PartName name) {
  return part->name.kind == name.kind && part->name.number == name.number;
}

/* The newest. */
static const Part *find_part(const Store *store, PartName name) {
  const GArray *parts = parts_of(store, name.image_id);
  for (guint i = parts ? parts->len : 0; i-- > 0;)
    if (is_named(part_at(parts, i), name)) return part_at(parts, i);
  return NULL;
}

/* Of those in the file, as Part *. */
static GPtrArray *list_saved(const Store *store) {
  GPtrArray *saved = g_ptr_array_new();
  GHashTableIter images;
  g_hash_table_iter_init(&images, store->images);
  for (GArray *parts; g_hash_table_iter_next(&images, NULL, (void **)&parts);)
    for (guint i = 0; i < parts->len; i++)
      if (part_at(parts, i)->place == IN_FILE) g_ptr_array_add(saved, part_at(parts, i));
  return saved;
}

static void archive_directory(void *rows, Archive *archive) { archive_array(archive, rows); }

static void read_directory(Store *store) {
  g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Part));
  uint64_t end = store->file.directory.offset;
  if (!shelf_load(&store->file.shelf, store->file.directory, archive_directory, rows)) return;
  for (guint i = 0; i < rows->len; i++) {
    Part part = *part_at(rows, i);
    if (part.place == IN_FILE && part.extent.offset <= end &&
        part.extent.bytes <= end - part.extent.offset)
      add_part(store, part);
  }
}

Store *store_open(const char *directory, uid_t owner) {
  Store *store = g_new(Store, 1);
  *store = (Store){.has_directory = directory,
                   .file = {.shelf = EMPTY_SHELF},
                   .memory = EMPTY_SHELF,
                   .temporary = EMPTY_SHELF,
                   .most_bytes = UINT64_MAX,
                   .images = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                   .obstacle = directory ? 0 : ENOTDIR};
  if (directory) store->file = store_file_open(directory, owner);
  if (store->file.shelf.fd >= 0) read_directory(store);
  return store;
}

void store_close(Store *store) {
  store_file_clear(&store->file);
  shelf_clear(&store->memory);
  shelf_clear(&store->temporary);
  g_hash_table_unref(store->images);
  g_free(store);
}

/* ---- Reading --------------------------------------------------------------------------------- */

bool store_has(const Store *store, PartName name) { return find_part(store, name); }

bool store_load(Store *store, PartName name, Archiver load, void *subject) {
  const Shelf *shelves[] = {&store->file.shelf, &store->memory, &store->temporary};
  const Part *part = find_part(store, name);
  if (!part) return false;
  if (shelf_load(shelves[part->place], part->extent, load, subject)) return true;
  store_drop(store, name);
  return false;
}

size_t store_count_images(const Store *store) {
  return g_hash_table_size(store->images) - (parts_of(store, 0) != NULL);
}

/* ---- Writing --------------------------------------------------------------------------------- */

static bool give_up(Store *store) {
  store->obstacle = errno ?: EIO;
  store_file_abandon(&store->file);
  return false;
}

/* Goes on in a new file, which gets the parts that count. */
static bool rewrite(Store *store) {
  g_autoptr(GPtrArray) saved = list_saved(store);
  g_autofree Extent *moved = g_new(Extent, saved->len);
  StoreFile next;
  bool copied = store_file_create(&next, &store->file);
  for (guint i = 0; copied && i < saved->len; i++) {
    moved[i] = ((const Part *)saved->pdata[i])->extent;
    copied = shelf_copy(&next.shelf, &store->file.shelf, &moved[i]);
  }
  int cause = errno;
  store_file_clear(copied ? &store->file : &next);
  errno = cause;
  if (!copied) return false;
  for (guint i = 0; i < saved->len; i++) ((Part *)saved->pdata[i])->extent = moved[i];
  store->file = next;
  return true;
}

static uint64_t saved_bytes(const Store *store) {
  g_autoptr(GPtrArray) saved = list_saved(store);
  uint64_t bytes = store->file.directory.bytes;
  for (guint i = 0; i < saved->len; i++) bytes += ((const Part *)saved->pdata[i])->extent.bytes;
  return bytes;
}

static bool is_mostly_dead(const Store *store) {
  return store->file.shelf.bytes > 2 * saved_bytes(store) + TOLERATED_DEAD_BYTES;
}

static bool insists;

void stores_insist(void) { insists = true; }

/* Another writer can stand in the way of that only where files cannot be unnamed. */
static bool begin_anew(Store *store) {
  for (int tries = 1; !rewrite(store); tries++) {
    if (!insists || errno != EWOULDBLOCK || tries == INSISTENT_TRIES) return false;
    g_usleep(INSISTENT_PAUSE_US);
  }
  return true;
}

static bool may_write(Store *store) {
  if (store->obstacle) return false;
  if (store->file.locked) return true;
  if (store->file.shelf.fd < 0) return begin_anew(store) || give_up(store);
  return store_file_lock(&store->file) ||
         ((insists || errno != EWOULDBLOCK) && begin_anew(store)) || give_up(store);
}

bool store_reserve(Store *store) { return may_write(store) || store->obstacle != EWOULDBLOCK; }

void store_limit(Store *store, uint64_t bytes) { store->most_bytes = bytes; }

bool store_is_crowded(const Store *store) {
  uint64_t quarter = store->most_bytes / 4;
  return store->file.shelf.bytes > quarter && saved_bytes(store) > quarter;
}

static uint64_t largest_saved_bytes(const Store *store) {
  g_autoptr(GPtrArray) saved = list_saved(store);
  uint64_t bytes = 0;
  for (guint i = 0; i < saved->len; i++)
    bytes = MAX(bytes, ((const Part *)saved->pdata[i])->extent.bytes);
  return bytes;
}

/* The largest part does not count, or a large heap could never be resumed. */
static bool make_room(Store *store) {
  if (store->file.shelf.bytes <= store->most_bytes) return true;
  uint64_t quarter = store->most_bytes / 4, saved = saved_bytes(store);
  if (saved - largest_saved_bytes(store) > 3 * quarter) {
    errno = EFBIG;
    return give_up(store);
  }
  bool is_wasteful = !store->file.is_new && store->file.shelf.bytes - saved > quarter;
  return !is_wasteful || rewrite(store) || give_up(store);
}

static Part save_aside(Store *store, PartName name, Archiver save, void *subject) {
  Part part = {name, .place = IN_TEMPORARY_FILE};
  if (store->temporary.fd < 0 && store->memory.bytes > MOST_BYTES_IN_MEMORY)
    store->temporary.fd = spill_open_file();
  if (store->temporary.fd >= 0 && shelf_save(&store->temporary, save, subject, &part.extent))
    return part;
  part.place = IN_MEMORY;
  shelf_save(&store->memory, save, subject, &part.extent);
  return part;
}

static void remove_part(Store *store, GArray *parts, guint index) {
  store->changed |= part_at(parts, index)->place == IN_FILE;
  g_array_remove_index(parts, index);
}

static void drop_named(Store *store, PartName name, bool from_file) {
  GArray *parts = parts_of(store, name.image_id);
  for (guint i = parts ? parts->len : 0; i-- > 0;)
    if (is_named(part_at(parts, i), name) && (from_file || part_at(parts, i)->place != IN_FILE))
      remove_part(store, parts, i);
}

void store_save(Store *store, PartName name, Keeping keeping, Archiver save, void *subject) {
  Part part = {name, .place = IN_FILE};
  drop_named(store, name, keeping == KEEP_IN_FILE);
  bool in_file = keeping == KEEP_IN_FILE && may_write(store) && make_room(store) &&
                 (shelf_save(&store->file.shelf, save, subject, &part.extent) || give_up(store));
  store->changed |= in_file;
  add_part(store, in_file ? part : save_aside(store, name, save, subject));
}

void store_drop(Store *store, PartName name) { drop_named(store, name, true); }

void store_drop_image(Store *store, uint64_t image_id) {
  store->changed |= g_hash_table_remove(store->images, GSIZE_TO_POINTER(image_id));
}

void store_drop_oldest(Store *store, uint64_t image_id, uint64_t kind, size_t kept) {
  GArray *parts = parts_of(store, image_id);
  size_t seen = 0;
  for (guint i = parts ? parts->len : 0; i-- > 0;)
    if (part_at(parts, i)->name.kind == kind && ++seen > kept) remove_part(store, parts, i);
}

void store_drop_all(Store *store) {
  g_hash_table_remove_all(store->images);
  store->changed = true;
  store_file_abandon(&store->file);
  shelf_clear(&store->file.shelf);
}

bool store_is_changed(const Store *store) { return store->changed && !store->obstacle; }

void store_commit(Store *store) {
  if (!store->changed || !may_write(store)) return;
  if (!store->file.is_new && is_mostly_dead(store)) rewrite(store);
  g_autoptr(GPtrArray) saved = list_saved(store);
  g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Part));
  for (guint i = 0; i < saved->len; i++) g_array_append_vals(rows, saved->pdata[i], 1);
  Extent directory;
  if (!shelf_save(&store->file.shelf, archive_directory, rows, &directory) ||
      !store_file_publish(&store->file, directory))
    give_up(store);
  store->changed = false;
}

const char *store_obstacle(const Store *store) {
  if (!store->has_directory) return "only a whole recording, named alone, has one";
  if (store->obstacle == EWOULDBLOCK) return "another command is writing it";
  if (store->obstacle == EFBIG && store->most_bytes != UINT64_MAX)
    return "it would take too much of what --keep allows";
  return store->obstacle ? g_strerror(store->obstacle) : NULL;
}

uint64_t store_file_bytes(const Store *store) { return store->file.shelf.bytes; }
