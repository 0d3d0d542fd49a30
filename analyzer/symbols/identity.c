#include "symbols/identity.h"

#include <inttypes.h>

char *module_identity_build_id(const ModuleIdentity *identity) {
  static const char DIGITS[] = "0123456789abcdef";
  char *text = g_malloc0(2 * identity->build_id_bytes + 1);
  for (size_t i = 0; i < identity->build_id_bytes; i++) {
    text[2 * i] = DIGITS[identity->build_id[i] / 16];
    text[2 * i + 1] = DIGITS[identity->build_id[i] % 16];
  }
  return text;
}

char *module_key(const char *path, const char *build_id, uint64_t file_size, uint64_t mtime_ns) {
  if (*build_id) return g_strconcat(build_id, " ", path, NULL);
  return g_strdup_printf("%" PRIu64 "@%" PRIu64 " %s", file_size, mtime_ns, path);
}

char *module_identity_key(const ModuleIdentity *identity) {
  g_autofree char *build_id = module_identity_build_id(identity);
  return module_key(identity->path, build_id, identity->file_size, identity->mtime_ns);
}
