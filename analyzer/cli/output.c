#include "cli/output.h"

#include "base/error.h"
#include "common/format/pack.h"
#include "index/store.h"

#include <stdlib.h>

static bool is_named_like_a_recording(const char *path) {
  return g_str_has_suffix(path, ".lz4") || g_str_has_suffix(path, ".buffers") ||
         g_str_has_suffix(path, PACK_FILE_NAME) || g_str_has_suffix(path, TYPE_PACK_FILE_NAME) ||
         g_str_has_suffix(path, KEPT_FILE_NAME) || g_str_has_suffix(path, INDEX_FILE_NAME) ||
         g_str_has_suffix(path, FOLDED_FILE_NAME) || g_str_has_suffix(path, ENDED_FILE_NAME);
}

static bool belongs_to_a_recording(const Recording *recording, const char *path) {
  g_autofree char *target = realpath(path, NULL);
  if (is_named_like_a_recording(path) || (target && is_named_like_a_recording(target))) return true;
  for (guint i = 0; target && i < recording->images->len; i++)
    if (is_same_file(target, ((const Image *)recording->images->pdata[i])->path)) return true;
  return false;
}

OutputFile *open_user_output(const Recording *recording, const char *path, GError **error) {
  if (!belongs_to_a_recording(recording, path)) return output_file_open(path, error);
  fail(error, "%s is, or is named like, a file of a recording; choose another name for -o", path);
  return NULL;
}
