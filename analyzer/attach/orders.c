#include "attach/orders.h"

#include "attach/escort.h"
#include "attach/refusal.h"
#include "base/error.h"
#include "base/proc_text.h"
#include "common/os/sys.h"
#include "common/pause/pause.h"
#include "common/scan/scanner.h"
#include "common/settings/settings.h"
#include "control/tracer.h"

#include <dlfcn.h>

typedef struct {
  Anatomy *anatomy;
  Surveyor surveyor;
  int directory;
  Visit visit;
} Order;

typedef struct {
  bool was_taken; /* By a scan. */
  char trouble[CONTROL_TROUBLE_BYTES];
} Answer;

/* ---- In the tracer --------------------------------------------------------------------------- */

static const char *visit_paused(const Order *order, Pause *pause) {
  static Visit visit;
  visit = order->visit;
  Control *control = &visit.control;
  SandboxBans bans = 0;
  const char *trouble = refusal_of_pause(pause, visit.takes_directory, &bans);
  if (trouble) return trouble;
  control->bans = bans;
  g_autoptr(GArray) standings = g_array_new(false, true, sizeof(Standing));
  Escort escort = {pause, order->surveyor, order->directory, standings};
  if (control->kind == CONTROL_STOP) {
    if ((trouble = escort_visit(&escort, &visit))) return trouble;
    visit = order->visit;
    control->kind = CONTROL_RELEASE;
  }
  control->is_quiet = !visit.function || escort_await_quiet(&escort);
  return escort_visit(&escort, &visit);
}

/* A signal that ends the command takes effect once the process has been let go. */
static void carry_out(const void *context, void *result) {
  const Order *order = context;
  Answer *answer = result;
  Pause *pause = g_malloc0(sizeof *pause);
  sys_block_signals();
  PauseRequest request = {order->anatomy->pid, .may_trace = ptrace_is_survivable(),
                          .may_move = affinity_is_survivable()};
  answer->was_taken = pause_process(pause, &request) == PAUSE_TAKEN;
  const char *trouble = answer->was_taken ? NULL : visit_paused(order, pause);
  g_strlcpy(answer->trouble, trouble ?: "", sizeof answer->trouble);
  pause_release(pause);
}

/* ---- In the command -------------------------------------------------------------------------- */

static bool is_never_pointless(const void *order) {
  (void)order;
  return false;
}

static bool give(const Order *order, const char *verb, GError **error) {
  enum { RETRY_US = 20 * 1000, MOST_TRIES = 30000 };
  Answer answer = {.was_taken = true};
  const char *trouble = refusal_of_state(order->anatomy);
  for (int tries = 0; !trouble && answer.was_taken; tries++) {
    if (tries) g_usleep(RETRY_US);
    int cause =
        tracer_run(&(TracerJob){carry_out, is_never_pointless, order, &answer, sizeof answer});
    if (cause) trouble = cause == ECANCELED ? "its tracer was killed" : g_strerror(cause);
    if (answer.trouble[0]) trouble = answer.trouble;
    if (tries == MOST_TRIES) trouble = "a scan has kept it paused for ten minutes";
  }
  return !trouble || fail(error, "cannot %s process %d: %s", verb, order->anatomy->pid, trouble);
}

static void *in_libc(const Anatomy *anatomy, const char *name) {
  return (void *)anatomy_function(anatomy, anatomy->libc, name).start;
}

/* From 2.34 on, both are in libc's block of thread-local variables. */
static long find_loader_error(const Anatomy *anatomy) {
  const char *state = in_libc(anatomy, "__libc_dlerror_result");
  const char *error = in_libc(anatomy, "errno");
  return state && error ? state - error : 0;
}

/* Before 2.34, dlopen is in a library that the process may not have, and libc has its own. */
static void find_loader(const Anatomy *anatomy, Visit *visit) {
  const int as_dlopen_does = INT32_MIN;
  bool is_public = in_libc(anatomy, "dlopen") != NULL;
  visit->open = in_libc(anatomy, is_public ? "dlopen" : "__libc_dlopen_mode");
  visit->find = in_libc(anatomy, is_public ? "dlsym" : "__libc_dlsym");
  visit->last_error = in_libc(anatomy, "dlerror");
  visit->loader_error_offset = find_loader_error(anatomy);
  visit->open_mode = RTLD_NOW | (is_public ? 0 : as_dlopen_does);
}

static Order *order_new(Anatomy *anatomy, ControlKind kind, GError **error) {
  g_autofree Order *order = g_new0(Order, 1);
  Visit *visit = &order->visit;
  order->anatomy = anatomy;
  order->surveyor = surveyor_of(anatomy);
  order->directory = visit->control.directory = -1;
  visit->control.kind = kind;
  visit->errno_location = in_libc(anatomy, "__errno_location");
  visit->function = (void *)anatomy_function(anatomy, anatomy->recorder, CONTROL_FUNCTION).start;
  find_loader(anatomy, visit);
  if (anatomy->recorder && !visit->function)
    fail(error, "process %d has the recorder of a release that takes no orders: restart it",
         anatomy->pid);
  else if (!visit->errno_location || !visit->open || !visit->find)
    fail(error, "the C library of process %d is not understood", anatomy->pid);
  else
    return g_steal_pointer(&order);
  return NULL;
}

static void add_variable(Text *text, const char *name, const char *value) {
  text_add(text, name);
  text_add(text, "=");
  text_add_bytes(text, value, strlen(value) + 1);
}

static bool add_variables(Control *control, const Lodging *lodging) {
  Text text = TEXT_IN(control->variables);
  if (lodging->path) add_variable(&text, VARIABLE_OUTPUT, lodging->path);
  g_auto(GStrv) names = g_listenv();
  for (char **name = names; *name; name++)
    if (g_str_has_prefix(*name, VARIABLE_PREFIX) && !g_str_equal(*name, VARIABLE_OUTPUT))
      add_variable(&text, *name, g_getenv(*name));
  return !text.overflowed;
}

/* An empty one would end the list. A server that sets its title leaves a run of them behind. */
static void describe_process(Control *control, const Anatomy *anatomy) {
  size_t bytes = 0;
  g_autofree char *line = proc_text(anatomy->thread, "cmdline", &bytes);
  Text text = text_in(control->arguments, sizeof control->arguments - 1);
  for (const char *word = line; word < line + bytes; word += strlen(word) + 1)
    if (*word) text_add_bytes(&text, word, strlen(word) + 1);
  g_autofree char *status = proc_text(anatomy->thread, "status", NULL);
  control->locks_memory = proc_status_number(status, "\nVmLck:") != 0;
}

bool order_may_attach(const Anatomy *anatomy, GError **error) {
  const char *why = anatomy->recorder ? NULL : refusal_of_program(anatomy);
  if (!why) why = refusal_of_state(anatomy);
  return !why || fail(error, "cannot attach to process %d: %s", anatomy->pid, why);
}

bool order_attach(Anatomy *anatomy, const Lodging *lodging, GError **error) {
  g_autofree Order *order = order_new(anatomy, CONTROL_ATTACH, error);
  if (!order) return false;
  Control *control = &order->visit.control;
  /* A process can ask for it unbidden, and `..` from the recording leads out of a container. */
  if (!lodging->path) order->directory = lodging->directory;
  order->visit.takes_directory = !lodging->path;
  g_strlcpy(control->library, lodging->library, sizeof control->library);
  describe_process(control, anatomy);
  if (!add_variables(control, lodging))
    return fail(error, "the " VARIABLE_PREFIX "* variables are too long");
  return give(order, "attach to", error);
}

bool order_detach(Anatomy *anatomy, GError **error) {
  g_autofree Order *order = order_new(anatomy, CONTROL_STOP, error);
  return order && give(order, "detach from", error);
}
