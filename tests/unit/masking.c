/* Secrets in command lines. In each example, | parts the arguments and <> marks what must go. */
#include "common/masking/masking.h"
#include "harness/harness.h"

static const char *masked(const char *line) {
  g_auto(GStrv) arguments = g_strsplit(line, "|", 0);
  Masking *masking = until_test_ends(g_new(Masking, 1));
  size_t bytes = mask_arguments(masking, arguments);
  for (size_t i = 0; i + 1 < bytes; i++)
    if (!masking->masked[i]) masking->masked[i] = '|';
  return bytes ? masking->masked : "";
}

static const char *replace_marked(const char *example, const char *replacement) {
  g_autoptr(GRegex) marked = g_regex_new("<([^<>]+)>", 0, 0, NULL);
  return until_test_ends(g_regex_replace(marked, example, -1, 0, replacement, 0, NULL));
}

/* Masking again, as the analyzer does, must change nothing. */
static void expect_examples(Arguments examples) {
  for (; *examples; examples++) {
    const char *wanted = replace_marked(*examples, "***");
    const char *got = masked(replace_marked(*examples, "\\1"));
    cr_expect_str_eq(got, wanted, "%s became %s", *examples, got);
    cr_expect_str_eq(masked(wanted), wanted, "%s became %s", wanted, masked(wanted));
  }
}

Test(masking, options_and_variables) {
  expect_examples(ARGS(
      "job|--password=<x>|--token|<Rt5n>|orders.csv", "job|--db-passwd|<a b;c>|-v",
      "job|--password=<two words>|next", "job|-password|<-x9f>|--apiKey=<k>|--client_secret|<s>",
      "job|--token|--secret|<s>", "env|PGPASSWORD=<a b>|MYSQL_PWD=<p>|DB_PASS=<p>|KEY=<value>|job",
      "env|AWS_SECRET_ACCESS_KEY=</a+b>|SECRET_KEY_BASE=<f00>|TOKEN_2=<t>|STRIPE_KEY=<k>",
      "java|-Dfoo.password=<p,q>|-Djavax.net.ssl.keyStorePassword=<p>|-jar|app.jar",
      "docker|run|-e|API_TOKEN=<t>|--env=PASSWORD=<a b>|image", "keytool|-storepass|<changeit>",
      "openssl|rsa|-passin|<pass:p>", "redis-server|--requirepass|<p>", "xfreerdp|/password:<p>",
      "aws|configure|set|aws_secret_access_key|<k>", "mount|-o|user=a,password=<b,c>,vers=3",
      "app|Server=db;Uid=sa;Pwd=<p!>;Encrypt=yes", "psql|host=db password=<p> user=u",
      "psql|host=db password='<p q>' user=u", "node --token <t> app.js"));
}

Test(masking, options_of_certain_programs) {
  expect_examples(ARGS("/usr/bin/mysql|-uroot|-p<p>|shop", "sudo|mysqldump|-p|shop",
                       "sshpass|-p|<p>|ssh|-p|22|host", "redis-cli|-p|6379|-a|<p>|ping",
                       "curl|-u|me:<p>|--user|me:<q>|-sSu|me:<r>|http://h/", "curl|-u|me|http://h/",
                       "docker|login|-u|me|-p|<p>", "ldapsearch|-w|<p>", "smbclient|-U|me%<p>",
                       "sqlplus|scott/<tiger@db>", "unzip|-P|<p>|a.zip"));
}

Test(masking, urls_headers_and_documents) {
  expect_examples(ARGS(
      "job|postgres://clerk:<p>@db/sales", "job|--url=redis://:<p@s>@db:6379/0?a=b@c",
      "job|amqp://me:<a/b>@mq/", "job|me:<p>@tcp(db:3306)/shop", "job|ftp://me@corp.com:<p>@h/",
      "git|clone|https://<0123456789abcdef0123>@host/r.git",
      "curl|https://h/p?a=1&token=<t>&b=2|https://h/?api_key=<k>|https://h/?sig=<s%3D>&se=1",
      "curl|-H|Authorization: Bearer <a.b.c>|-H|X-Api-Key:<k>|-H|Cookie: <a=b; c=d>|http://h/",
      "wget|--header=Authorization: Basic <dTpw>|http://h/",
      "curl|-d|{\"user\":\"me\",\"password\":\"<p\\\"q>\",\"n\":1}", "curl|-d|user=me&password=<p>",
      "psql|-c|ALTER ROLE me PASSWORD '<p>'", "mysql|-e|CREATE USER me IDENTIFIED BY '<p>'",
      "python3|-c|connect(user='me', password='<p>')"));
}

Test(masking, tokens_by_their_prefix) {
  expect_examples(ARGS("job|ghp_<0123456789abcdefABCDEF>|x", "job|--id=AKIA<ABCDEFGHIJKLMNOP>",
                       "job|eyJ<hbGciOiJIUzI1NiJ9.e30.c2ln>",
                       "job|https://hooks.slack.com/services/<T000/B000/abcdefgh1234>",
                       "job|-----BEGIN PRIVATE KEY-----<\nabc\n>-----END PRIVATE KEY-----"));
}

Test(masking, commands_inside_commands) {
  expect_examples(
      ARGS("sh|-c|--|PGPASSWORD=<p> ./job --table invoices", "sh|-c|--|mysql -p<p> db"));
  expect_examples(ARGS("sh|-c|PGPASSWORD=<p> ./job --table invoices", "sh|-c|export TOKEN=<t>; job",
                       "bash|-lc|job --password '<a b>' in && mysql -p<p> db; mkdir -pv d",
                       "sh|-c|job --token \\\n <t> in", "sh|-c|job \"--password=<a b>\" in",
                       "sh|-c|curl -H \"Authorization: Bearer <t>\" 'http://h/?token=<t>' -o out",
                       "sh|-c|curl -d \"{\\\"token\\\": \\\"<t>\\\"}\" http://h/",
                       "ssh|host|TOKEN=<t> job in",
                       "sh|-c|ssh host \"sh -c 'job --token <t> in'\""));
  const char *wrapped = masked("sh|-c|exec sh -c 'PASS='\\''one two'\\'' job --token three' sh");
  for (Arguments piece = ARGS("one", "two", "three"); *piece; piece++)
    assert_lacks(wrapped, *piece);
}

Test(masking, forms_of_other_languages) {
  expect_examples(ARGS(
      "job|-secret-key|<k>|-secretKey|<k>", "curl|-d|user[name]=me&user[password]=<p>",
      "python3|-c|os.environ['TOKEN'] = '<t>'", "job|--args=[\"--token\", \"<t>\", \"in\"]",
      "http|h/|X-Functions-Key:<a1b2c3d4e5f6a7b8c9>",
      "job|jdbc:oracle:thin:scott/<tiger>@db:1521/x",
      "job|CREATE USER me IDENTIFIED BY <tiger> QUOTA", "job|eyJ<hIjoiYWJjZGVmZ2hpams+/c2ln==>",
      "mysql|-e|SET PASSWORD FOR 'me'@'h' = '<p>'", "redis-cli|auth|<p>",
      "mysqladmin|-u|root|password|<p>", "rabbitmqctl|add_user|me|<p>|-q",
      "snmpwalk|-v2c|-c|<p>|host", "sh|-c|mysql -h $(cat host) -p<p> db; mkdir -pv d",
      "sh|-c|mysql -h `hostname -s` -p<p> db"));
  cr_expect_str_eq(masked("curl|-d|<u>me</u><password>a b</password>"),
                   "curl|-d|<u>me</u><password>***</password>");
}

Test(masking, ordinary_arguments_stay) {
  expect_examples(ARGS(
      "", "job||x", "job|--workers=12|--max-tokens|100|--tokenizer=bpe|--author=me|--keyboard|us",
      "job|--password-file|/run/pw|--token-ttl=60|--no-password|shop|--password-stdin|host",
      "job|--key|server.key|--key=/etc/ssl/k|--sort-key=name|--auth=none|--use-token=false",
      "sort|--key=2,2n|-k|3", "ffmpeg|-pass|2", "env|PWD=/home/me|PATH=/bin:/usr/bin|job",
      "mkdir|-p|a/b", "ssh|-p|22|me@host", "docker|run|-u|1000:1000|--name|mysql|-p3306:3306",
      "grep|password|/etc/passwd|token.c:12", "gcc|-c|token.c|-o|secret.o|-DTOKEN_MAX|x.c",
      "curl|http://h:8080/a@b?q=1|http://[::1]:80/@x|ssh://git@host/r|auth:8080",
      "docker|pull|image:1@sha256:0123456789abcdef", "scp|me@host:/a@b|.", "sort|--key=2nr",
      "npm|i|npm:left-pad@1.3", "aws|--arn|arn:aws:iam::1:user/me@corp",
      "job|jdbc:oracle:thin:@//db:1521/x", "git|commit|-m|Fix a leak identified by the tests",
      "job|--tokenizer-model|bpe|--max-tokens-per-batch|4096|-DMAX_TOKEN_BYTES=64",
      "test|--gtest_filter=Token::parse", "pip|install|sk-learn-extra-package|hf_transfer"));
}

Test(masking, a_cut_line_keeps_no_part_of_a_secret) {
  for (size_t filler = MAX_ARGUMENT_BYTES - 40; filler < MAX_ARGUMENT_BYTES + 2; filler++) {
    const char *line = formatted("job|%*s|db://me:QQQQQQQQ@host|--token=QQQQ", (int)filler, "");
    assert_lacks(masked(line), "Q");
  }
}

Test(masking, no_mix_of_quotes_and_signs_loses_an_argument) {
  static const char *const pieces[] = {"'", "\"", "\\", " ",  "=",  ":",     "@",     "://", "|",
                                       ";", "-c", "-p", "--", "\n", "token", "mysql", "x",   "?"};
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (int round = 0; round < 2000; round++) {
    g_autoptr(GString) line = g_string_new("job|");
    for (int i = g_rand_int_range(random, 0, 40); i > 0; i--)
      g_string_append(line, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
    g_auto(GStrv) before = g_strsplit(line->str, "|", 0);
    g_auto(GStrv) after = g_strsplit(masked(line->str), "|", 0);
    cr_assert_eq(g_strv_length(before), g_strv_length(after), "%s", line->str);
  }
}
