/* The input is a series of changes to the parts of a sound index, which is then saved with valid
 * checksums. Only this build can make one, so it is made here, of the golden recordings. */
#include "support/fuzz.h"

#include "index/store_file.h"
#include "read/listing.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  uint8_t recording, report;
} Choice;

typedef struct {
  uint8_t part, width;
  uint16_t offset;
  uint8_t value[sizeof(uint32_t)];
} Patch;

typedef struct {
  const char *name;
  GArray *parts;       /* Part */
  GPtrArray *contents; /* GByteArray * */
} Original;

static Original originals[] = {{.name = "v2"}, {.name = "folded1"}};

static void archive_content(void *self, Archive *archive) {
  GByteArray *content = self;
  if (!archive->loading) archive_bytes(archive, content->data, content->len);
  while (archive->loading && archive->turn(archive))
    g_byte_array_append(content, archive->at, archive->end - archive->at);
}

static void archive_parts(void *parts, Archive *archive) { archive_array(archive, parts); }

/* Without its symbols, which would take most of the time. */
static void copy_golden(const char *name) {
  g_autofree char *from = g_build_filename(GOLDEN_DIR, name, NULL);
  g_autoptr(GPtrArray) paths = listing_of(from, NULL);
  mkdir(name, S_IRWXU);
  for (guint i = 0; i < paths->len; i++) {
    g_autofree char *to = g_strconcat(name, (char *)paths->pdata[i] + strlen(from), NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (!g_str_has_suffix(to, ".pack") && g_file_get_contents(paths->pdata[i], &bytes, &size, NULL))
      fuzz_write(to, (uint8_t *)bytes, size);
  }
}

/* Each report leaves what it remembers. */
static void make_original(Original *original) {
  g_autofree char *path = g_build_filename(original->name, INDEX_FILE_NAME, NULL);
  copy_golden(original->name);
  unlink(path);
  for (size_t report = 0; report < fuzz_report_count(); report++)
    fuzz_report(original->name, report);
  StoreFile file = store_file_open(original->name, getuid());
  original->parts = g_array_new(false, false, sizeof(Part));
  original->contents = g_ptr_array_new();
  if (file.shelf.fd < 0 || !shelf_load(&file.shelf, file.directory, archive_parts, original->parts))
    g_error("%s has no index", original->name);
  for (guint i = 0; i < original->parts->len; i++) {
    g_ptr_array_add(original->contents, g_byte_array_new());
    shelf_load(&file.shelf, g_array_index(original->parts, Part, i).extent, archive_content,
               original->contents->pdata[i]);
  }
  store_file_clear(&file);
}

static GByteArray *patched(const Original *original, guint part, const uint8_t *data, size_t size) {
  const GByteArray *sound = original->contents->pdata[part];
  GByteArray *content = g_byte_array_append(g_byte_array_sized_new(1), sound->data, sound->len);
  for (Patch patch; content->len && size >= sizeof patch; size -= sizeof patch) {
    memcpy(&patch, data, sizeof patch);
    data += sizeof patch;
    size_t offset = patch.offset % content->len, width = patch.width % sizeof patch.value + 1;
    if (patch.part % original->parts->len == part)
      memcpy(content->data + offset, patch.value, MIN(width, content->len - offset));
  }
  return content;
}

static void write_index(const Original *original, const uint8_t *data, size_t size) {
  StoreFile old = store_file_open(original->name, getuid()), file;
  g_autoptr(GArray) parts = g_array_copy(original->parts);
  bool is_written = store_file_create(&file, &old);
  for (guint i = 0; is_written && i < parts->len; i++) {
    g_autoptr(GByteArray) content = patched(original, i, data, size);
    is_written =
        shelf_save(&file.shelf, archive_content, content, &g_array_index(parts, Part, i).extent);
  }
  Extent directory;
  if (!is_written || !shelf_save(&file.shelf, archive_parts, parts, &directory) ||
      !store_file_publish(&file, directory))
    g_error("cannot write the index of %s", original->name);
  store_file_clear(&file);
  store_file_clear(&old);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Choice choice;
  if (size < sizeof choice + sizeof(Patch)) return 0;
  memcpy(&choice, data, sizeof choice);
  Original *original = &originals[choice.recording % G_N_ELEMENTS(originals)];
  if (!original->parts) make_original(original);
  write_index(original, data + sizeof choice, size - sizeof choice);
  fuzz_report(original->name, choice.report);
  return 0;
}
