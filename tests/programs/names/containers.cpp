/* One function makes the payloads of every standard container. Each holds another number of them,
 * of 1,000 bytes each. Some objects are lost, in cycles or not. With an argument, it waits.
 *
 * flags: -std=c++17
 */
#include <array>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unistd.h>
#include <unordered_map>
#include <vector>

#define SITE __attribute__((noinline))

struct Payload {
  char bytes[1000];
};
using Owned = std::unique_ptr<Payload>;

struct Session {
  long id;
  Owned reply;
};

struct alignas(16) Wide {
  Owned reply;
};

struct Store {
  virtual ~Store() = default;
};
struct DiskStore : Store {
  std::vector<Owned> pages;
};

struct Server {
  std::vector<Owned> in_vector;
  std::deque<Owned> in_deque;
  std::list<Owned> in_list;
  std::forward_list<Owned> in_forward_list;
  std::map<int, Session> in_map;
  std::unordered_map<std::string, Session> in_hash_map;
  std::unordered_map<int, Wide> in_wide_map;
  std::shared_ptr<Session> shared;
  std::optional<Session> maybe;
  std::array<Session, 2> pair;
  std::unique_ptr<Store> store;
  Session *in_new_array;
  void *context;
} * server;

SITE Owned make_payload() { return Owned(new Payload()); }

SITE std::vector<Owned> &singleton() {
  static std::vector<Owned> spare;
  return spare;
}

/* It fills a string's own buffer. A shorter one would overwrite only the low bytes of a pointer
 * that was left there, which may then point into any block. */
std::string key(int number) {
  std::string text = std::to_string(number);
  text.resize(text.capacity(), '-');
  return text;
}

SITE void fill() {
  for (int i = 0; i < 3; i++) server->in_vector.push_back(make_payload());
  for (int i = 0; i < 700; i++) server->in_deque.push_back(make_payload());
  for (int i = 0; i < 5; i++) server->in_list.push_back(make_payload());
  for (int i = 0; i < 6; i++) server->in_forward_list.push_front(make_payload());
  for (int i = 0; i < 70; i++) server->in_map[i].reply = make_payload();
  for (int i = 0; i < 80; i++) server->in_hash_map[key(i)].reply = make_payload();
  for (int i = 0; i < 9; i++) server->in_wide_map[i].reply = make_payload();
  server->shared = std::make_shared<Session>(Session{1, make_payload()});
  server->maybe = Session{2, make_payload()};
  for (Session &session : server->pair) session.reply = make_payload();
  auto store = std::make_unique<DiskStore>();
  for (int i = 0; i < 11; i++) store->pages.push_back(make_payload());
  server->store = std::move(store);
  server->in_new_array = new Session[12]();
  for (int i = 0; i < 12; i++) server->in_new_array[i].reply = make_payload();
  auto hidden = std::make_unique<DiskStore>();
  for (int i = 0; i < 14; i++) hidden->pages.push_back(make_payload());
  server->context = hidden.release();
  for (int i = 0; i < 13; i++) singleton().push_back(make_payload());
}

struct Reader {
  virtual ~Reader() = default;
  long position = 0;
};
struct Writer {
  virtual ~Writer() = default;
};
struct Pipe : Reader, Writer {
  char buffer[300];
};
Writer *writer;
SITE void open_pipe() { writer = new Pipe(); }

/* It begins with a vtable's pointer, but is no Reader. */
struct Parser {
  Reader reader;
  char buffer[200];
};
void *volatile parser;
SITE void make_parser() { parser = new Parser(); }

/* It is the same, but nothing in the code tells the size of a Visitor. */
struct Visitor {
  virtual void visit() {}
};
struct Walker {
  Visitor visitor;
  char buffer[100];
};
void *volatile walker;
SITE void make_walker() { walker = new Walker(); }

/* The only pointer to a Label says that it is a Ticket. */
struct Ticket {
  char bytes[72];
};
struct Label {
  char bytes[72];
};
Ticket *volatile ticket;
SITE void make_label() {
  ticket = reinterpret_cast<Ticket *>(std::make_unique<Label>().release());
  ticket->bytes[0] = 1;
}

struct Child;
struct Parent {
  std::shared_ptr<Session> bystander;
  std::vector<std::shared_ptr<Child>> children;
};
struct Child {
  std::shared_ptr<Parent> parent;
  std::weak_ptr<Parent> observer;
};
struct Timer {
  std::shared_ptr<Timer> self;
};
struct Table {
  std::list<int> order;
  std::map<int, int> rows;
};

SITE void lose_family() {
  auto parent = std::make_shared<Parent>();
  parent->bystander = std::make_shared<Session>();
  parent->children.push_back(std::make_shared<Child>(Child{parent, parent}));
}

SITE void lose_timer() {
  auto timer = std::make_shared<Timer>();
  timer->self = timer;
}

Table *volatile last;
SITE void lose_table() {
  last = std::make_unique<Table>().release();
  last->order.push_back(1);
  last->rows[1] = 1;
  last = nullptr;
}

int main(int argc, char **) {
  for (int i = 0; i < 20; i++) {
    lose_family();
    lose_timer();
    lose_table();
  }
  server = new Server();
  fill();
  open_pipe();
  make_parser();
  make_walker();
  make_label();
  if (argc > 1) {
    std::printf("ready %d\n", getpid());
    std::fflush(stdout);
    std::getchar();
  }
  std::_Exit(0);
}
