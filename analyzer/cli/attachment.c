#include "cli/attachment.h"

#include "attach/module_copies.h"
#include "attach/orders.h"
#include "base/text.h"
#include "cli/command.h"
#include "common/settings/settings.h"
#include "control/snapshot.h"

#include <stdio.h>

/* A recording without its scan is still worth having. */
static void scan(const Target *target) {
  g_autoptr(GError) error = NULL;
  ScanOutcome outcome;
  if (!(target->head->process_flags & PROCESS_NO_EXIT_SCAN) &&
      !snapshot_take(target, &outcome, &error) && target_is_current(target))
    print_problem("%s", error->message);
}

static void keep_modules(const Target *target) {
  g_autoptr(GError) error = NULL;
  if (!module_copies_make(target, &error)) print_problem("%s", error->message);
}

/* Otherwise the old heap would seem to come at the end, and its frees would go uncounted. Only
 * glibc's can be walked, and a sample must not be added to. */
void take_first_look(int pid) {
  g_autoptr(Target) target = target_open(pid, NULL);
  if (!target) return;
  if (target->head->process_flags & PROCESS_GLIBC_MALLOC && !settings.sample_bytes) scan(target);
  keep_modules(target);
}

static void take_last_look(int pid, char **directory) {
  g_autoptr(Target) target = target_open(pid, NULL);
  if (!target) return;
  if (!*directory && !g_str_has_prefix(target->trace_path, "/proc/"))
    *directory = target_directory(target);
  keep_modules(target);
  target->is_detaching = true;
  scan(target);
}

static bool detach_one(int pid, char **directory, GError **error) {
  take_last_look(pid, directory);
  g_autoptr(Anatomy) anatomy = anatomy_open(pid, error);
  if (!anatomy) return false;
  if (!anatomy->recorder) return fail(error, "process %d is not being recorded", pid);
  return order_detach(anatomy, error);
}

/* A process that calls exec meanwhile is recorded again a moment later. */
static bool detach_and_tell(int pid, bool may_have_ended, char **directory) {
  enum { MOST_EXECS = 8, EXEC_US = 20 * 1000 };
  g_autoptr(GError) error = NULL;
  for (int execs = 0; execs < MOST_EXECS; execs++) {
    g_clear_error(&error);
    g_autoptr(GBytes) before = target_identity(pid);
    if (detach_one(pid, directory, &error)) {
      printf("Detached from process %d, which runs on.\n", pid);
      return true;
    }
    g_usleep(EXEC_US);
    g_autoptr(GBytes) after = target_identity(pid);
    if (g_bytes_equal(before, after) || !g_bytes_get_size(after)) break;
  }
  if (may_have_ended && target_kind(pid) == TARGET_UNTRACED) return true;
  print_problem("%s", error->message);
  return false;
}

static bool detach_each(const GArray *pids, bool may_have_ended, char **directory) {
  bool all = true;
  for (guint i = 0; i < pids->len; i++)
    all &= detach_and_tell(g_array_index(pids, int, i), may_have_ended, directory);
  return all;
}

/* Until it is detached, each can start others. */
bool detach_all(Family *family, const GArray *pids, bool may_have_ended, char **directory) {
  bool all = detach_each(pids, may_have_ended, directory);
  for (;;) {
    g_autoptr(GArray) relatives = family_discover(family);
    if (!relatives->len) return all;
    if (!detach_each(relatives, true, directory) || !all) return false;
  }
}

void print_next_command(const char *command, const char *directory) {
  g_autofree char *word = text_shell_word(directory);
  printf("  %sheapledger %s %s%s\n", style(STYLE_COMMAND), command, word, style(STYLE_PLAIN));
}
