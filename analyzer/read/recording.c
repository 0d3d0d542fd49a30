#include "read/recording.h"

#include "base/chore.h"
#include "base/error.h"
#include "base/order.h"
#include "read/listing.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* The paths of a recording's traces, sorted. */
static GPtrArray *list_traces(const char *directory, GError **error) {
  g_autoptr(GPtrArray) all = listing_of(directory, error);
  GPtrArray *paths = all ? g_ptr_array_new_with_free_func(g_free) : NULL;
  for (guint i = 0; all && i < all->len; i++) {
    g_autofree char *earlier = segment_trace_path(all->pdata[i], &(uint32_t){0});
    if (!earlier && g_str_has_suffix(all->pdata[i], TRACE_SUFFIX))
      g_ptr_array_add(paths, g_steal_pointer(&all->pdata[i]));
  }
  return paths;
}

/* When the recording in `directory` began, or 0 if it holds none. */
static uint64_t began_at(const char *directory) {
  enum { TRACES_TRIED = 4 };
  g_autoptr(GPtrArray) paths = list_traces(directory, NULL);
  for (guint i = 0; paths && i < MIN(paths->len, TRACES_TRIED); i++) {
    g_autoptr(Image) image = image_open_header(paths->pdata[i], NULL);
    if (image) return MAX(image->header.start_wall_time, 1U);
  }
  g_autoptr(Folded) folded = NULL;
  if (!folded_open(directory, &folded, NULL) || !folded || !folded->images->len) return 0;
  g_autoptr(Image) image = image_open_folded(folded->images->pdata[0], NULL);
  return image ? MAX(image->header.start_wall_time, 1U) : 0;
}

static GStrv find_newest(GError **error) {
  g_autoptr(GDir) entries = g_dir_open(".", 0, error);
  if (!entries) return NULL;
  uint64_t newest = began_at(".");
  g_autofree char *found = g_strdup(".");
  for (const char *name; (name = g_dir_read_name(entries));) {
    uint64_t began = began_at(name);
    if (began <= newest) continue;
    newest = began;
    g_free(found);
    found = g_strdup(name);
  }
  if (newest) return g_strdupv((char *[]){found, NULL});
  fail(error, "there is no recording in the current directory; name one, or make one with "
              "`heapledger record -- PROGRAM`");
  return NULL;
}

/* ---- Opening --------------------------------------------------------------------------------- */

typedef struct {
  Recording *recording;
  Warnings *warnings;
  GError *problem; /* With the first trace that was left out. */
} Opener;

/* The ids in a fold are its own, so two cannot be read as one. Sets `folded` to NULL if the
 * directory has none. */
static bool open_fold(Recording *recording, const char *directory, Folded **folded,
                      GError **error) {
  if (recording->reading < 0) recording->reading = folded_reading_begin(directory);
  g_autoptr(Folded) found = NULL;
  *folded = NULL;
  if (!folded_open(directory, &found, error)) return false;
  if (!found) return true;
  if (recording->folded && recording->folded->id != found->id)
    return fail(error, "'%s' and '%s' are both folded, so they cannot be read as one recording",
                recording->folded->directory, directory);
  folded_reading_narrow(recording->reading, found);
  *folded = recording->folded = recording->folded ?: g_steal_pointer(&found);
  return true;
}

/* Takes over `image`, or else `problem`. */
static void add_image(Opener *opener, Image *image, GError *problem) {
  if (image) {
    g_ptr_array_add(opener->recording->images, image);
    return;
  }
  warnings_add(opener->warnings, "A trace is left out: %s.", problem->message);
  opener->recording->unreadable++;
  if (opener->problem)
    g_error_free(problem);
  else
    opener->problem = problem;
}

typedef struct {
  const char *path;
  Image *image;
  GError *problem;
} Attempt;

static void attempt_to_open(void *attempts, size_t number) {
  Attempt *attempt = (Attempt *)attempts + number;
  attempt->image = image_open_header(attempt->path, &attempt->problem);
}

/* The files of an image that was folded may still be there. Only its id tells them from those of a
 * later one that has the same name. */
static void add_images(Opener *opener, const Folded *folded, const GPtrArray *paths) {
  g_autoptr(GHashTable) folded_ids = g_hash_table_new(NULL, NULL);
  for (guint i = 0; folded && i < folded->images->len; i++) {
    const FoldedImage *row = folded->images->pdata[i];
    GError *problem = NULL;
    Image *image = image_open_folded(row, &problem);
    add_image(opener, image, problem);
    g_hash_table_add(folded_ids, GSIZE_TO_POINTER(row->image_id));
  }
  g_autofree Attempt *attempts = g_new0(Attempt, paths->len);
  for (guint i = 0; i < paths->len; i++) attempts[i].path = paths->pdata[i];
  chore_share(paths->len, attempt_to_open, attempts);
  for (guint i = 0; i < paths->len; i++) {
    g_autoptr(GError) problem = attempts[i].problem;
    g_autoptr(Image) image = attempts[i].image;
    bool is_folded =
        image ? g_hash_table_contains(folded_ids, GSIZE_TO_POINTER(image->header.image_id))
              : folded && !g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS) &&
                    folded_is_current(folded->directory, folded);
    if (!is_folded) add_image(opener, g_steal_pointer(&image), g_steal_pointer(&problem));
  }
}

static bool add_directory(Recording *recording, const char *path, Warnings *warnings,
                          GError **error) {
  Folded *folded = NULL;
  g_autoptr(GPtrArray) paths =
      open_fold(recording, path, &folded, error) ? list_traces(path, error) : NULL;
  if (!paths) return false;
  guint before = recording->images->len;
  Opener opener = {recording, warnings, NULL};
  add_images(&opener, folded, paths);
  g_autoptr(GError) problem = opener.problem;
  if (recording->images->len > before) return true;
  return problem ? fail(error, "%s", problem->message)
                 : fail(error, "'%s' is not a recording: it holds no " TRACE_SUFFIX " trace", path);
}

char *recording_directory_of(const char *trace_path) {
  g_autofree char *directory = g_path_get_dirname(trace_path);
  g_autofree char *name = g_path_get_basename(directory);
  return g_str_has_prefix(name, USER_DIRECTORY_PREFIX) ? recording_directory_of(directory)
                                                       : g_steal_pointer(&directory);
}

/* A later segment stands for its whole trace, as when a shell's pattern names them all. */
static Image *open_single(Recording *recording, const char *path, GError **error) {
  g_autofree char *first = segment_trace_path(path, &(uint32_t){0});
  g_autofree char *directory = recording_directory_of(path);
  g_autoptr(Image) image = image_open_header(first ?: path, error);
  Folded *folded = NULL;
  if (!image || !open_fold(recording, directory, &folded, error)) return NULL;
  for (guint i = 0; folded && i < folded->images->len; i++)
    if (((const FoldedImage *)folded->images->pdata[i])->image_id == image->header.image_id)
      return image_open_folded(folded->images->pdata[i], error);
  return g_steal_pointer(&image);
}

static bool add_path(Recording *recording, const char *path, Warnings *warnings, GError **error) {
  if (g_file_test(path, G_FILE_TEST_IS_DIR)) return add_directory(recording, path, warnings, error);
  Image *image = open_single(recording, path, error);
  if (image) g_ptr_array_add(recording->images, image);
  recording->single_files = true;
  return image != NULL;
}

static int by_start(const void *left, const void *right) {
  const ImageHeader *a = &(*(Image *const *)left)->header;
  const ImageHeader *b = &(*(Image *const *)right)->header;
  if (a->start_time != b->start_time) return a->start_time < b->start_time ? -1 : 1;
  return ORDER_OF(a->image_id, b->image_id);
}

/* An image that was named twice must not count twice. */
static void sort_uniquely(GPtrArray *images) {
  g_ptr_array_sort(images, by_start);
  for (guint i = images->len; i-- > 1;)
    if (by_start(&images->pdata[i - 1], &images->pdata[i]) == 0)
      g_ptr_array_remove_index(images, i);
}

/* Only earlier images are known yet, so none can be its own ancestor. */
static void link_forks(GPtrArray *images) {
  g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < images->len; i++) {
    Image *image = images->pdata[i];
    if (image->header.forked_from)
      image->parent = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(image->header.forked_from));
    g_hash_table_insert(by_id, GSIZE_TO_POINTER(image->header.image_id), image);
  }
}

/* ---- Traces that are absent ---------------------------------------------------------------- */

/* PID.N is taken only if PID.(N-1) exists. Returns that path if it exists no more, and was not
 * folded. */
static char *absent_predecessor(const Image *image, GHashTable *pids) {
  if (g_hash_table_lookup(pids, GUINT_TO_POINTER(image->header.pid))) return NULL;
  g_autofree char *name = g_path_get_basename(image->path);
  g_autofree char *prefix = g_strdup_printf("%u.", image->header.pid);
  if (!g_str_has_prefix(name, prefix)) return NULL;
  char *suffix = NULL;
  uint64_t number = g_ascii_strtoull(name + strlen(prefix), &suffix, 10);
  if (number < 2 || strcmp(suffix, TRACE_SUFFIX) != 0) return NULL;
  g_autofree char *directory = g_path_get_dirname(image->path);
  g_autofree char *path =
      g_strdup_printf("%s/%s%" PRIu64 TRACE_SUFFIX, directory, prefix, number - 1);
  return g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : g_steal_pointer(&path);
}

/* A child names its parent, and a later image follows an earlier one. So a recording that was
 * copied in part shows it, and does not pass for a whole one. */
static void note_absent_traces(Recording *recording, Warnings *warnings) {
  bool has_retired = recording->folded && recording->folded->retired->len;
  g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < recording->images->len; i++) {
    const Image *image = recording->images->pdata[i];
    const ImageHeader *header = &image->header;
    bool lacks_parent =
        header->forked_from
            ? !image->parent
            : header->flags & PROCESS_PARENT_TRACED &&
                  !g_hash_table_contains(pids, GUINT_TO_POINTER(header->parent_pid));
    if (lacks_parent)
      warnings_add(warnings, "The trace of pid %u, a parent of other processes, is missing.",
                   header->parent_pid);
    g_autofree char *predecessor = has_retired ? NULL : absent_predecessor(image, pids);
    if (predecessor) warnings_add(warnings, "The trace '%s' is missing.", predecessor);
    recording->unreadable += lacks_parent + (predecessor != NULL);
    g_hash_table_insert(pids, GUINT_TO_POINTER(header->pid), (void *)image->folded);
  }
}

Recording *recording_open(const char *const *paths, Warnings *warnings, GError **error) {
  g_autoptr(Recording) recording = g_new0(Recording, 1);
  recording->reading = -1;
  recording->images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
  recording->paths = paths && *paths ? g_strdupv((char **)paths) : find_newest(error);
  if (!recording->paths) return NULL;
  for (char **path = recording->paths; *path; path++)
    if (!add_path(recording, *path, warnings, error)) return NULL;
  sort_uniquely(recording->images);
  link_forks(recording->images);
  if (!recording->single_files) note_absent_traces(recording, warnings);
  return g_steal_pointer(&recording);
}

static void read_streams_of(void *images, size_t number) {
  image_read_streams(((GPtrArray *)images)->pdata[number]);
}

void recording_read_streams(Recording *recording) {
  chore_share(recording->images->len, read_streams_of, recording->images);
}

GPtrArray *recording_newcomers(const Recording *recording) {
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < recording->images->len; i++) {
    const Image *image = recording->images->pdata[i];
    if (!image->folded || !(image->folded->flags & FOLDED_ALL_FILES))
      g_hash_table_add(known, image->path);
  }
  g_autoptr(GPtrArray) paths = list_traces(recording->paths[0], NULL);
  GPtrArray *images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
  for (guint i = 0; paths && i < paths->len; i++) {
    if (g_hash_table_contains(known, paths->pdata[i])) continue;
    Image *image = image_open_header(paths->pdata[i], NULL);
    if (image) g_ptr_array_add(images, image);
  }
  return images;
}

uid_t recording_owner(const Recording *recording) {
  uid_t owner = ((const Image *)recording->images->pdata[0])->status.st_uid;
  for (guint i = 1; i < recording->images->len; i++)
    if (((const Image *)recording->images->pdata[i])->status.st_uid != owner) return 0;
  return owner;
}

void recording_free(Recording *recording) {
  g_strfreev(recording->paths);
  g_ptr_array_unref(recording->images);
  g_clear_pointer(&recording->folded, folded_free);
  if (recording->reading >= 0) close(recording->reading);
  g_free(recording);
}
