// Answers a request for /N with N, by way of zlib, which allocates outside Java's heap.
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

public class Echo {
  static void answer(HttpExchange exchange) throws IOException {
    var number = new ByteArrayInputStream(exchange.getRequestURI().getPath().substring(1).getBytes());
    try (exchange; var stream = new InflaterInputStream(new DeflaterInputStream(number))) {
      byte[] body = stream.readAllBytes();
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  public static void main(String[] arguments) throws IOException {
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
    server.createContext("/", Echo::answer);
    server.setExecutor(Executors.newFixedThreadPool(4));
    server.start();
  }
}
