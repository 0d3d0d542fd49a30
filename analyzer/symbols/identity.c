#include "symbols/identity.h"

#include <inttypes.h>

static const char HEX_DIGITS[] = "0123456789abcdef";

char *module_identity_build_id(const ModuleIdentity *identity) {
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < identity->build_id_bytes; i++) {
    g_string_append_c(text, HEX_DIGITS[identity->build_id[i] / 16]);
    g_string_append_c(text, HEX_DIGITS[identity->build_id[i] % 16]);
  }
  return g_string_free(text, FALSE);
}

char *module_key(const char *path, const char *build_id, uint64_t file_size, uint64_t mtime_ns) {
  if (*build_id) return g_strconcat(build_id, " ", path, NULL);
  return g_strdup_printf("%" PRIu64 "@%" PRIu64 " %s", file_size, mtime_ns, path);
}

char *module_identity_key(const ModuleIdentity *identity) {
  g_autofree char *build_id = module_identity_build_id(identity);
  return module_key(identity->path, build_id, identity->file_size, identity->mtime_ns);
}

char *module_identity_copy_name(const ModuleIdentity *identity) {
  return identity->build_id_bytes ? module_identity_build_id(identity)
                                  : g_path_get_basename(identity->path);
}
