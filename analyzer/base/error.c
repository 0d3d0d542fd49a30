#include "base/error.h"

bool fail(GError **error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_set_error_literal(error, g_quark_from_static_string("heapledger"), 0, message);
  return false;
}
