#include "api/call.h"

Stream *call_enter(void) {
  Stream *stream = stream_enter_quickly() ?: stream_start_and_enter();
  if (!stream || stream_prepare(stream)) return stream;
  stream_leave(stream);
  return NULL;
}

void call_record(RecordType type, const Field *fields, size_t count) {
  Stream *stream = call_enter();
  if (!stream) return;
  stream_put(stream, type, fields, count);
  stream_leave(stream);
}

void call_misused(MisuseKind kind) { call_record(RECORD_MISUSE, FIELDS(NUMBER(kind))); }

Field call_name(const char *name) {
  if (!name) call_misused(MISUSE_BAD_ARGUMENT);
  return text_field(name);
}
