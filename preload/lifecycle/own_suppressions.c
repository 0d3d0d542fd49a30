#include "lifecycle/own_suppressions.h"

#include "events/events.h"
#include "host/host.h"
#include "host/private_symbol.h"
#include "state/image.h"

static const char *suppressions;
static int (*is_turned_off)(void);

static void *find_function(const char *name) {
  void *function = dlsym(RTLD_DEFAULT, name) ?: find_private_function(name);
  host_clear_loader_error();
  return function;
}

void own_suppressions_find(void) {
  const char *(*get)(void) = find_function("__lsan_default_suppressions");
  if (get) suppressions = get();
  is_turned_off = find_function("__lsan_is_turned_off");
}

static void record_text(const char *text) {
  for (; text && *text; text += text_field(text).value)
    definitions_put(RECORD_SUPPRESSIONS, FIELDS(text_field(text)));
}

void own_suppressions_record(void) { record_text(suppressions); }

void own_suppressions_finish(void) {
  if (is_turned_off && this_process.recording && image_is_caller() && is_turned_off())
    record_text("\nleak:*\n");
}
