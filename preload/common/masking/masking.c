/* Takes a command apart into words, and finds the secrets that only the word before gives away. An
 * argument with blanks may be a command itself, as after `sh -c`, and is taken apart in turn. */
#include "common/masking/masking.h"

#include "common/masking/words.h"
#include "common/os/text.h"

#define MASK "***"
#define SHELL_OPERATORS ";|&()`\n"

enum { DEEPEST_QUOTING = 6, LONGEST_CUT_SECRET = 256 };

/* An option that takes a secret only in some programs. */
typedef struct {
  const char *programs; /* A list. Any earlier word of the command may name one, as after sudo. */
  const char *option;
  enum { JOINED = 1, APART = 2, EITHER = 3, ONCE = 4, AFTER_USER = 8 } forms;
  const char *after; /* If set, the secret is what follows one of these in the value. */
} ProgramOption;

static const ProgramOption program_options[] = {
    {"mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlslap mysqlbinlog "
     "mysqlsh mysql_upgrade mariadb-check mariadb-import mariadb mariadb-dump mariadb-admin "
     "mariabackup xtrabackup 7z 7za 7zz rar unrar ",
     "-p", JOINED, NULL},
    {"mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell "
     "login useradd usermod mydumper myloader ",
     "-p", EITHER, NULL},
    {"sshpass ", "-p", EITHER | ONCE, NULL},
    {"redis-cli redis-benchmark valkey-cli keydb-cli ", "-a", EITHER, NULL},
    {"redis-cli valkey-cli keydb-cli ", "AUTH", APART, NULL},
    {"redis-cli valkey-cli keydb-cli ", "auth", APART, NULL},
    {"mysqladmin mariadb-admin nmcli ", "password", APART, NULL},
    {"rabbitmqctl ", "add_user", APART | AFTER_USER, NULL},
    {"rabbitmqctl ", "change_password", APART | AFTER_USER, NULL},
    {"snmpget snmpwalk snmpbulkwalk snmpset ", "-c", EITHER, NULL},
    {"snmpget snmpwalk snmpbulkwalk snmpset ", "-A", EITHER, NULL},
    {"snmpget snmpwalk snmpbulkwalk snmpset ", "-X", EITHER, NULL},
    {"ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami ", "-w", EITHER, NULL},
    {"sqlcmd bcp isql tsql ipmitool mosquitto_pub mosquitto_sub zip unzip ", "-P", EITHER, NULL},
    {"ssh-keygen ", "-N", EITHER, NULL},
    {"openssl ", "-k", APART, NULL},
    {"openssl ", "-K", APART, NULL},
    {"curl lftp ", "-u", EITHER, ":,"},
    {"curl etcdctl ", "--user", EITHER, ":"},
    {"curl ", "--proxy-user", EITHER, ":"},
    {"curl smbclient rpcclient ", "-U", EITHER, ":%"},
    {"curl ", "-b", EITHER, "="},
    {"http https xh ", "-a", EITHER, ":"},
    {"ab ", "-A", EITHER, ":"},
    {"sqlplus expdp impdp rman ", "", JOINED, "/"},
};
enum { PROGRAM_OPTIONS = sizeof program_options / sizeof *program_options };

/* What the words of one command have said so far. */
typedef struct {
  Masking *masking;
  unsigned depth;
  bool applies[PROGRAM_OPTIONS];
  bool takes_scripts;          /* Any argument may be a command, as with ssh. */
  bool sets;                   /* The last word was `set` or the like, so a name may follow. */
  bool script_follows;         /* It was -c. */
  NameKind name;               /* It was a name of this kind, with no value yet. */
  const ProgramOption *option; /* It was this option, with no value yet. */
  const ProgramOption *queued; /* It was this one, whose value follows a user's name. */
} Command;

/* A container may be named after its program, and then -p maps a port. */
static bool is_port_pair(const char *value) {
  return strchr(value, ':') && !value[strspn(value, DIGITS ":.")];
}

static void hide_option_value(Masking *masking, const ProgramOption *option, const char *value) {
  if (is_port_pair(value) && !option->after) return;
  const char *mark = option->after ? strpbrk(value, option->after) : NULL;
  if (!option->after || (mark && mark > value))
    hide(masking, mark ? mark + 1 : value, strchr(value, '\0'));
}

/* As -u is in `curl -sSu`. */
static bool ends_cluster(const char *word, const char *option) {
  size_t letters = *word == '-' ? strspn(word + 1, LETTERS) : 0;
  return strlen(option) == 2 && letters && !word[letters + 1] && word[letters] == option[1];
}

static void mask_program_option(Command *command, size_t index, const char *word) {
  const ProgramOption *option = &program_options[index];
  const char *rest = after_prefix(word, option->option);
  if (rest && *rest && option->forms & JOINED)
    hide_option_value(command->masking, option, rest);
  else if (option->forms & APART && (rest ? !*rest : ends_cluster(word, option->option)))
    *(option->forms & AFTER_USER ? &command->queued : &command->option) = option;
  else
    return;
  if (option->forms & ONCE) command->applies[index] = false;
}

static void note_word(Command *command, const char *word) {
  const char *end = strchr(word, '\0');
  const char *program = path_base(word);
  bool is_option = *word == '-';
  for (size_t i = 0; i < PROGRAM_OPTIONS; i++) {
    if (command->applies[i]) mask_program_option(command, i, word);
    if (!is_option) command->applies[i] |= is_listed(program, end, program_options[i].programs);
  }
  bool is_name = name_end(word) == end && (is_option || command->sets);
  command->name = is_name ? name_kind(word, end) : NAME_ORDINARY;
  if (command->name == NAME_SUSPECT && is_option && word[1] != '-') command->name = NAME_ORDINARY;
  command->sets = is_listed(word, end, "set setenv config ");
  command->takes_scripts |= is_listed(program, end, "ssh eval watch ");
  /* Newer versions of glibc run `sh -c -- SCRIPT`. */
  if (strcmp(word, "--") == 0) return;
  command->script_follows = ends_cluster(word, "-c") || is_listed(word, end, "--command ");
}

/* A password may begin with a dash, but what looks just like an option is one. */
static bool is_plain_option(const char *word) {
  return word[0] == '-' && (word[1] == '-' ? !is_digit(word[2]) : !word[1] || !word[2]);
}

static void mask_script(Masking *masking, char *text, unsigned depth);

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_QUOTING bounds it. */
static void mask_word(Command *command, char *word) {
  Masking *masking = command->masking;
  bool script = command->script_follows || command->takes_scripts;
  if (command->option) hide_option_value(masking, command->option, word);
  if (!is_plain_option(word)) hide_value(masking, command->name, word, strchr(word, '\0'));
  command->option = command->queued;
  command->queued = NULL;
  note_word(command, word);
  mask_patterns(masking, word, script);
  if (strpbrk(word, BLANKS) && command->depth < DEEPEST_QUOTING)
    mask_script(masking, word, command->depth + 1);
}

/* Moves the shell's word at `text` to its own start without its quotes, and ends it with a NUL.
 * Returns where it ended, and sets `*ending` to the byte that was there. */
static char *unquote_word(Masking *masking, char *text, char *ending) {
  char *out = text;
  char quote = '\0';
  for (; *text && (quote || !is_one_of(*text, BLANKS SHELL_OPERATORS)); text++) {
    if (quote ? *text == quote : is_one_of(*text, QUOTES)) {
      quote ^= *text;
      continue;
    }
    if (*text == '\\' && (quote ? quote == '"' && is_one_of(text[1], "\"\\$") : text[1])) text++;
    masking->origin[out - masking->words] = masking->origin[text - masking->words];
    *out++ = *text;
  }
  *ending = *text;
  *out = '\0';
  return text;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_QUOTING bounds it. */
static void mask_script(Masking *masking, char *text, unsigned depth) {
  Command command = {.masking = masking, .depth = depth};
  Command outer = command; /* It goes on after a $(...) or `...` among its arguments. */
  bool in_backquotes = false;
  for (char ending = ' '; ending; text++) {
    char *word = text;
    text = unquote_word(masking, word, &ending);
    bool continues_line = word[0] == '\n' && !word[1];
    if (text > word && !continues_line) mask_word(&command, word);
    if (!is_one_of(ending, SHELL_OPERATORS)) continue;
    in_backquotes ^= ending == '`';
    if (ending == '(' || (ending == '`' && in_backquotes)) outer = command;
    bool closes = ending == ')' || (ending == '`' && !in_backquotes);
    command = closes ? outer : (Command){.masking = masking, .depth = depth};
    command.option = NULL;
    command.name = NAME_ORDINARY;
  }
}

/* What is cut off could have shown that the bytes before it are a secret, as the @ of a URL does.
 */
static size_t without_cut_word(char *line) {
  char *end = line + MAX_ARGUMENT_BYTES - 1;
  for (int left = LONGEST_CUT_SECRET; left && end[-1] && !is_one_of(end[-1], BLANKS); left--) end--;
  *end = '\0';
  return (size_t)(end - line) + (end[-1] != '\0');
}

static size_t join(char *line, char *const *arguments) {
  size_t used = 0;
  for (; *arguments && used < MAX_ARGUMENT_BYTES; arguments++) {
    size_t length = strnlen(*arguments, MAX_ARGUMENT_BYTES - used - 1);
    memcpy(line + used, *arguments, length);
    line[used + length] = '\0';
    used += length + 1;
  }
  return used < MAX_ARGUMENT_BYTES ? used : without_cut_word(line);
}

static size_t write_masked(Masking *masking, size_t bytes) {
  Text out = TEXT_IN(masking->masked);
  for (size_t i = 0; i + 1 < bytes; i++) {
    if (!masking->hidden[i])
      text_add_bytes(&out, masking->line + i, 1);
    else if (i == 0 || !masking->hidden[i - 1])
      text_add(&out, MASK);
  }
  return bytes ? out.length + 1 : 0;
}

size_t mask_arguments(Masking *masking, char *const *arguments) {
  size_t bytes = join(masking->line, arguments);
  memcpy(masking->words, masking->line, bytes);
  memset(masking->hidden, false, bytes);
  for (size_t i = 0; i < bytes; i++) masking->origin[i] = (uint16_t)i;
  Command command = {.masking = masking};
  for (size_t at = 0; at < bytes; at += strlen(masking->line + at) + 1)
    mask_word(&command, masking->words + at);
  return write_masked(masking, bytes);
}
