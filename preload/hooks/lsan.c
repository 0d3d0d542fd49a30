/* LeakSanitizer's calls, which programs make through weak references or dlsym(). None of the names
 * by which they tell that they run under AddressSanitizer is defined. */
#include "hooks/lsan.h"

#include "common/settings/settings.h"
#include "events/events.h"
#include "host/host.h"
#include "lifecycle/self_scan.h"
#include "lifecycle/start.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Those of a real sanitizer's shared runtime, which ours would hide. Otherwise they are NULL. */
static struct {
  void (*ignore_object)(const void *address);
  void (*disable)(void);
  void (*enable)(void);
  void (*register_root_region)(const void *start, size_t bytes);
  void (*unregister_root_region)(const void *start, size_t bytes);
  void (*do_leak_check)(void);
  int (*do_recoverable_leak_check)(void);
} sanitizer;

void lsan_install(void) {
  if (host.obstacle != OBSTACLE_SANITIZER) return;
#define RESOLVE(name) sanitizer.name = dlsym(RTLD_NEXT, "__lsan_" #name)
  RESOLVE(ignore_object);
  RESOLVE(disable);
  RESOLVE(enable);
  RESOLVE(register_root_region);
  RESOLVE(unregister_root_region);
  RESOLVE(do_leak_check);
  RESOLVE(do_recoverable_leak_check);
#undef RESOLVE
}

static void record_intent(IntentKind kind, const void *address, size_t bytes) {
  Stream *stream = stream_enter_quickly() ?: stream_start_and_enter();
  if (!stream) return;
  if (stream_prepare(stream))
    stream_put(stream, RECORD_INTENT,
               FIELDS(NUMBER(kind), NUMBER(address_of(address)), NUMBER(bytes)));
  stream_leave(stream);
}

EXPORT void __lsan_ignore_object(const void *address) {
  record_intent(INTENT_IGNORE, address, 0);
  if (sanitizer.ignore_object) sanitizer.ignore_object(address);
}

EXPORT void __lsan_disable(void) {
  record_intent(INTENT_DISABLE, NULL, 0);
  if (sanitizer.disable) sanitizer.disable();
}

EXPORT void __lsan_enable(void) {
  record_intent(INTENT_ENABLE, NULL, 0);
  if (sanitizer.enable) sanitizer.enable();
}

EXPORT void __lsan_register_root_region(const void *start, size_t bytes) {
  record_intent(INTENT_ADD_ROOTS, start, bytes);
  if (sanitizer.register_root_region) sanitizer.register_root_region(start, bytes);
}

EXPORT void __lsan_unregister_root_region(const void *start, size_t bytes) {
  record_intent(INTENT_REMOVE_ROOTS, start, bytes);
  if (sanitizer.unregister_root_region) sanitizer.unregister_root_region(start, bytes);
}

static void check_for_leaks(ScanTrigger trigger) {
  image_ensure_started();
  if (!settings.no_scan && !settings.sample_bytes) scan_on_request(trigger);
}

/* Only the first call counts, and it takes the place of the check at exit. */
EXPORT void __lsan_do_leak_check(void) {
  static atomic_flag done = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&done)) check_for_leaks(SCAN_FINAL_CHECK);
  if (sanitizer.do_leak_check) sanitizer.do_leak_check();
}

/* A test runner may call it after every test, so only calls 1, 2, 4, 8 and so on make a scan. */
EXPORT int __lsan_do_recoverable_leak_check(void) {
  static _Atomic uint64_t calls;
  uint64_t earlier = calls++;
  if (!(earlier & (earlier + 1))) check_for_leaks(SCAN_BY_PROGRAM);
  return sanitizer.do_recoverable_leak_check ? sanitizer.do_recoverable_leak_check() : 0;
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
