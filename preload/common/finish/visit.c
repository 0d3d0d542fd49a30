#include "common/finish/visit.h"

#include "common/os/sys.h"

#include <poll.h>
#include <sys/socket.h>

enum { PATIENCE_SECONDS = 2, MOST_DIGITS = 10 };

/* No other wait leaves alone what the kernel remembers of the thread's interrupted sleep. */
static void await_input(int fd) {
  sys(ppoll, &((struct pollfd){.fd = fd, .events = POLLIN}), 1,
      &((struct timespec){.tv_sec = PATIENCE_SECONDS}), NULL, 0);
}

static char *append(char *to, const char *end, const char *text) {
  while (*text && to + 1 < end) *to++ = *text++;
  *to = '\0';
  return to;
}

static void complain(Control *control, const char *text) {
  append(control->trouble, control->trouble + sizeof control->trouble, text);
}

static int receive_descriptor(int socket) {
  union {
    struct cmsghdr head;
    char bytes[CMSG_SPACE(sizeof(int))];
  } room = {0};
  struct msghdr message = {.msg_control = &room, .msg_controllen = sizeof room};
  await_input(socket);
  sys(recvmsg, socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  int fd = -1;
  if (room.head.cmsg_type == SCM_RIGHTS) __builtin_memcpy(&fd, CMSG_DATA(&room.head), sizeof fd);
  return fd;
}

static bool take_directory(Visit *visit) {
  int ends[2] = {-1, -1};
  if (sys(socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) < 0) return false;
  visit->progress.socket = ends[1];
  visit->progress.stage = VISIT_AWAITS_DIRECTORY;
  visit->control.directory = receive_descriptor(ends[0]);
  visit->progress.stage = VISIT_WORKING;
  sys(close, ends[0]);
  sys(close, ends[1]);
  return visit->control.directory >= 0;
}

static void name_library(const Control *control, char *path, const char *end) {
  if (control->library[0] != '/') {
    char digits[MOST_DIGITS + 2] = {[MOST_DIGITS] = '/'};
    char *first = &digits[MOST_DIGITS];
    for (int rest = control->directory; rest || *first == '/'; rest /= 10)
      *--first = (char)('0' + rest % 10);
    path = append(append(path, end, HANDED_PREFIX), end, first);
  }
  append(path, end, control->library);
}

static ControlFunction *load(Visit *visit) {
  char path[PATH_MAX];
  name_library(&visit->control, path, path + sizeof path);
  void *handle = visit->open(path, visit->open_mode);
  ControlFunction *function = handle ? visit->find(handle, CONTROL_FUNCTION) : NULL;
  if (function) return function;
  const char *why = visit->last_error ? visit->last_error() : NULL;
  complain(&visit->control, why ?: "its loader does not take the recorder");
  if (visit->last_error) visit->last_error(); /* Frees the text. */
  if (visit->control.directory >= 0) sys(close, visit->control.directory);
  return NULL;
}

/* Each call of the loader frees the thread's last message, which the program may be about to ask
 * for, or still be using. */
static void *swap_loader_error(const Visit *visit, int *error, void *state) {
  if (!visit->loader_error_offset) return NULL;
  void **place = (void **)((char *)error + visit->loader_error_offset);
  void *before = *place;
  *place = state;
  return before;
}

void visit_run(Visit *visit) {
  int *error = visit->errno_location();
  int saved = *error;
  void *loader_error = swap_loader_error(visit, error, NULL);
  if (visit->takes_directory && !take_directory(visit)) {
    complain(&visit->control, "it could not be handed the recording's directory");
  } else {
    ControlFunction *function = visit->function ?: load(visit);
    if (function) function(&visit->control);
  }
  if (loader_error) swap_loader_error(visit, error, loader_error);
  *error = saved;
  visit->progress.stage = VISIT_DONE;
  await_input(-1);
}
