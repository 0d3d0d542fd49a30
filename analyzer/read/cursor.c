#include "read/cursor.h"

#include <glib.h>

Cursor cursor_take(Cursor *cursor, uint64_t count) {
  if (count > cursor_left(cursor)) {
    cursor->failed = true;
    count = 0;
  }
  Cursor taken = cursor_over(cursor->at, count);
  cursor->at = taken.end;
  return taken;
}

bool cursor_record(Cursor *cursor, Record *record) {
  if (cursor_varint(cursor) != TAG_GENERAL) cursor->failed = true;
  record->type = cursor_varint(cursor);
  record->payload = cursor_take(cursor, cursor_varint(cursor));
  return !cursor->failed;
}

uint64_t field_number(Cursor *payload) { return cursor_left(payload) ? cursor_varint(payload) : 0; }

Cursor field_bytes(Cursor *payload) { return cursor_take(payload, field_number(payload)); }

Cut field_cut(Cursor *payload) {
  Cut cut = {.key = field_number(payload)};
  cut.stream = (uint32_t)field_number(payload);
  cut.offset = field_number(payload);
  return cut;
}

char *field_string(Cursor *payload) {
  Cursor bytes = field_bytes(payload);
  return cursor_left(&bytes) ? g_strndup((const char *)bytes.at, cursor_left(&bytes))
                             : g_strdup("");
}
