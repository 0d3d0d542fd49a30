#include "html/document.h"

#include "base/memory.h"

#include <glib.h>
#include <stdio_ext.h>
#include <string.h>

/* Defines `name` as the text of a file that html/bundle.cmake made. */
#define EMBED(name, file)                                                                          \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" PAGE_DIRECTORY "/" file "\"\n"             \
          ".byte 0\n.popsection");                                                                 \
  extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_style, "page.css");
EMBED(page_script, "page.js");

enum { SHA256_BYTES = 32 };

/* What a content security policy calls this inline text. The caller frees it. */
static char *policy_hash(const char *text) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  guint8 digest[SHA256_BYTES];
  gsize size = sizeof digest;
  g_checksum_update(checksum, (const guchar *)text, -1);
  g_checksum_get_digest(checksum, digest, &size);
  return g_base64_encode(digest, size);
}

/* The browser loads nothing, runs only this script, and lets no string become markup. */
static void write_policy(FILE *file) {
  g_autofree char *style = policy_hash(page_style);
  g_autofree char *script = policy_hash(page_script);
  fprintf(file,
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'sha256-%s'; script-src 'sha256-%s'; img-src data:; "
          "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n",
          style, script);
}

/* Only "<" means anything to HTML inside a script, and JSON has it only in strings. */
static ssize_t write_data(void *file, const char *json, size_t size) {
  const char *end = json + size;
  for (const char *bracket; (bracket = memchr(json, '<', end - json)); json = bracket + 1) {
    fwrite(json, 1, bracket - json, file);
    fputs("\\u003c", file);
  }
  fwrite(json, 1, end - json, file);
  return (ssize_t)size;
}

FILE *document_begin(FILE *file) {
  fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n", file);
  write_policy(file);
  fprintf(file,
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n"
          "<title>heapledger</title>\n"
          "<style>%s</style>\n"
          "<body>\n"
          "<noscript>This report needs JavaScript. It makes no network request.</noscript>\n"
          "<script id=\"data\" type=\"application/json\">",
          page_style);
  FILE *data = fopencookie(file, "w", (cookie_io_functions_t){.write = write_data});
  if (!data) memory_exhausted();
  __fsetlocking(data, FSETLOCKING_BYCALLER);
  return data;
}

void document_end(FILE *file, FILE *data) {
  fclose(data);
  fprintf(file, "</script>\n<script type=\"module\">%s</script>\n</html>\n", page_script);
}
