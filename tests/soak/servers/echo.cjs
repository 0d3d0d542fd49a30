// Answers a request for /N with N, by way of zlib and the thread pool.
const { createServer } = require("node:http");
const { deflate, inflateSync } = require("node:zlib");
const { argv } = require("node:process");

createServer((request, response) => {
  deflate(request.url.slice(1), (error, packed) => response.end(error ? "" : inflateSync(packed)));
}).listen(Number(argv[2]), "127.0.0.1");
