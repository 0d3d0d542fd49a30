#include "common/finish/channel.h"

#include "common/finish/deadline.h"
#include "pause_cpu.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

/* Device numbers as the kernel encodes those with a minor below 256. */
#define DEVICE(major, minor) ((major) << 8 | (minor))

static ChannelType device_type(uint64_t device, bool writes) {
  switch (device) {
  case DEVICE(MEM_MAJOR, 5): /* zero */
  case DEVICE(MEM_MAJOR, 7): /* full */
  case DEVICE(MEM_MAJOR, 8): /* random */
  case DEVICE(MEM_MAJOR, 9): return CHANNEL_ENDLESS;
  /* A pty's master shows the settings of its slave, and reads by none of them. */
  case DEVICE(TTYAUX_MAJOR, 2): return writes ? CHANNEL_DEVICE : CHANNEL_OTHER;
  default: return CHANNEL_DEVICE;
  }
}

static NOINLINE ChannelType type_of(int fd, bool writes) {
  struct stat status;
  status.st_mode = status.st_rdev = 0;
  sys(fstat, fd, &status);
  switch (status.st_mode & S_IFMT) {
  case S_IFREG:
  case S_IFBLK: return CHANNEL_FILE;
  case S_IFIFO: return CHANNEL_PIPE;
  case S_IFSOCK: return CHANNEL_SOCKET;
  case S_IFCHR: return device_type(status.st_rdev, writes);
  default: return CHANNEL_OTHER;
  }
}

static bool blocks(const Call *call, int fd) {
  bool takes_flags = call->number == SYS_preadv2 || call->number == SYS_pwritev2;
  return !(takes_flags && call->argument[5] & RWF_NOWAIT) &&
         !(sys(fcntl, fd, F_GETFL) & O_NONBLOCK);
}

Channel channel_of(const Call *call, const TransferKind *kind, uint64_t waited_ns) {
  if (kind->fd == NO_ARGUMENT) return (Channel){-1, CHANNEL_ENDLESS, false, NO_DEADLINE};
  Channel channel = {.fd = (int)call->argument[kind->fd], .writes = kind->writes};
  channel.type = type_of(channel.fd, channel.writes);
  bool never_waits = channel.type == CHANNEL_FILE || channel.type == CHANNEL_ENDLESS;
  if (!never_waits && !blocks(call, channel.fd)) channel.type = CHANNEL_OTHER;
  /* A splice into a pipe may as well have waited for its socket. */
  if (call->number == SYS_splice && channel.type == CHANNEL_PIPE)
    channel = (Channel){(int)call->argument[0], type_of((int)call->argument[0], false), false, 0};
  channel_set_deadline(&channel, waited_ns);
  return channel;
}

/* Leaves `value` alone if it fails. */
static void read_option(int fd, int name, void *value, socklen_t bytes) {
  sys(getsockopt, fd, SOL_SOCKET, name, value, &bytes);
}

static int number_option(int fd, int name) {
  int value = 0;
  read_option(fd, name, &value, sizeof value);
  return value;
}

/* VMIN or VTIME of a terminal that is read raw, or 0. */
static NOINLINE unsigned raw_setting(const Channel *channel, int which) {
  struct termios settings = {.c_lflag = ICANON};
  if (channel->type == CHANNEL_DEVICE && !channel->writes)
    sys(ioctl, channel->fd, TCGETS, &settings);
  return settings.c_lflag & ICANON ? 0 : settings.c_cc[which];
}

void channel_set_deadline(Channel *channel, uint64_t waited_ns) {
  enum { TENTHS = 10, US_PER_TENTH = 100000 };
  long tenths = raw_setting(channel, VTIME);
  struct timeval timeout = {tenths / TENTHS, tenths % TENTHS * US_PER_TENTH};
  if (channel->type == CHANNEL_SOCKET)
    read_option(channel->fd, channel->writes ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout, sizeof timeout);
  struct timespec whole = {timeout.tv_sec, timeout.tv_usec * NS_PER_US};
  channel->deadline = timespec_ns(whole) ? deadline_after(whole, waited_ns) : NO_DEADLINE;
}

static uint64_t least_from_socket(const Channel *channel, const Call *call) {
  if (number_option(channel->fd, SO_TYPE) != SOCK_STREAM) return 0;
  if (channel->writes || call_message_flags(call) & MSG_WAITALL) return UINT64_MAX;
  return (uint64_t)number_option(channel->fd, SO_RCVLOWAT);
}

uint64_t channel_least_bytes(const Channel *channel, const Call *call) {
  bool in_steps = call_transfer_kind(call)->shape == DATA_FILE;
  /* Into a pipe, these move what fits. */
  if (in_steps && (channel->type == CHANNEL_PIPE || !channel->writes)) return 0;
  switch (channel->type) {
  case CHANNEL_FILE: return in_steps ? UINT64_MAX : 0;
  case CHANNEL_PIPE: return channel->writes ? UINT64_MAX : 0;
  case CHANNEL_SOCKET: return least_from_socket(channel, call);
  case CHANNEL_ENDLESS: return UINT64_MAX;
  case CHANNEL_DEVICE: return channel->writes ? UINT64_MAX : raw_setting(channel, VMIN);
  default: return 0;
  }
}

static Attempt poll_until(struct pollfd *ready, uint64_t deadline) {
  Call call = {CALL_TO_POLL, {(uint64_t)ready, 1}};
  struct timespec left;
  if (call.number != SYS_ppoll) {
    call.argument[2] = (uint64_t)ms_until(deadline);
  } else if (deadline != NO_DEADLINE) {
    left = time_until(deadline);
    call.argument[2] = (uint64_t)&left;
  }
  return cpu_attempt(&call);
}

long channel_await(const Channel *channel) {
  struct pollfd ready = {.fd = channel->fd, .events = channel->writes ? POLLOUT : POLLIN};
  Attempt attempt;
  do attempt = poll_until(&ready, channel->deadline);
  while (attempt.paused && attempt.result == -EINTR);
  if (attempt.result == 0 || attempt.result == -EINTR) return attempt.result;
  return ready.revents ?: ready.events;
}
