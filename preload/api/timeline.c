/* Marks, counters and timed scopes. Unlike allocations, they carry the exact time. */
#include "api/call.h"
#include "api/calls.h"

#include <string.h>

static void record_named(RecordType type, const char *name, Caller caller) {
  Field field = call_name(name);
  Stream *stream = call_enter();
  if (!stream) return;
  if (stream_stamp(stream)) stream_put_with_stack(stream, caller, type, &field, 1);
  stream_leave(stream);
}

void api_mark(const char *name) { record_named(RECORD_MARK, name, THIS_CALLER()); }

void api_scope_begin(const char *name) { record_named(RECORD_SCOPE_BEGIN, name, THIS_CALLER()); }

void api_scope_end(void) {
  image_ensure_started();
  record_fact(RECORD_SCOPE_END, NULL, 0);
}

void api_counter(const char *name, double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  image_ensure_started();
  record_fact(RECORD_COUNTER, FIELDS(call_name(name), NUMBER(bits)));
}
