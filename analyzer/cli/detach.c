#include "cli/attachment.h"
#include "cli/commands.h"
#include "cli/pids.h"
#include "control/target.h"

static bool run(Request *request, GError **error) {
  g_autoptr(GArray) pids = pids_parse("detach", request->arguments, error);
  if (!pids) return false;
  g_autoptr(Family) family = family_new(false);
  for (guint i = 0; i < pids->len; i++) {
    int *pid = &g_array_index(pids, int, i);
    *pid = target_pid(*pid);
    family_add(family, *pid);
  }
  g_autofree char *directory = NULL;
  if (!detach_all(family, pids, false, &directory))
    request->status = STATUS_BAD_INPUT;
  else if (directory)
    print_next_command("summary", directory);
  return true;
}

const Command detach_command = {
    .name = "detach",
    .summary = "Take a last scan of running processes, and end their recording",
    .arguments = "PID...",
    .description =
        "It also ends a recording that `record` began. The descendants of a process that write\n"
        "to its recording are detached with it. All run on, and can be attached again.\n\n"
        "Example:\n"
        "  heapledger detach $(pidof server)\n",
    .run = run,
};
