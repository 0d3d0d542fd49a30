/* A thread is halfway through a recvmsg with MSG_WAITALL, and a descriptor comes with the rest. */
#include "pauses.h"

static int ends[2];

typedef union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} Control;

static struct msghdr message_of(struct iovec *data, Control *control) {
  return (struct msghdr){
      .msg_iov = data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof *control};
}

static void *receive(void *unused) {
  char bytes[2];
  Control control = {0};
  struct iovec data = {bytes, sizeof bytes};
  struct msghdr message = message_of(&data, &control);
  REQUIRE(recvmsg(ends[0], &message, MSG_WAITALL) == 2 && control.header.cmsg_type == SCM_RIGHTS);
  return unused;
}

int main(int argc, char **argv) {
  make_sockets(ends, SOCK_STREAM);
  REQUIRE(write(ends[1], "a", 1) == 1);
  pthread_t receiver = start(receive, NULL);
  filled(100); /* Whether this is lost depends on the receiver's registers. */
  await_sleepers();
  scrub_stack();
  be_paused(argc, argv);

  Control control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(CMSG_DATA(&control.header), &ends[1], sizeof(int));
  struct iovec data = {"b", 1};
  struct msghdr message = message_of(&data, &control);
  REQUIRE(sendmsg(ends[1], &message, 0) == 1 && pthread_join(receiver, NULL) == 0);
  return 0;
}
