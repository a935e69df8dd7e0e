import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import javax.net.ServerSocketFactory;
import okhttp3.mockwebserver.Dispatcher;
import okhttp3.mockwebserver.MockResponse;
import okhttp3.mockwebserver.MockWebServer;
import okhttp3.mockwebserver.RecordedRequest;
import org.apache.paimon.rest.RESTCatalogServer;
import org.apache.paimon.rest.auth.AuthProvider;
import org.apache.paimon.rest.auth.BearTokenAuthProvider;
import org.apache.paimon.rest.auth.DLFDefaultSigner;
import org.apache.paimon.rest.auth.DLFOpenApiSigner;
import org.apache.paimon.rest.auth.DLFRequestSigner;
import org.apache.paimon.rest.auth.DLFToken;
import org.apache.paimon.rest.responses.ConfigResponse;

/**
 * Serves Paimon's own test REST catalog on 127.0.0.1. Each line of stdin, `bear`, `default` or `openapi` and then a
 * folder, starts one and is answered with its URL. All of them end with stdin.
 */
public class Serve {
    private static final DLFToken KEYS = new DLFToken("key-id", "key-secret", null, null);

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            String[] words = line.split(" ", 2);
            System.out.println(serve(authOf(words[0]), Path.of(words[1])));
        }
        System.exit(0);
    }

    private static String serve(AuthProvider auth, Path warehouse) throws Exception {
        ConfigResponse config = new ConfigResponse(Map.of("prefix", "paimon"), Map.of());
        Dispatcher paimon = new RESTCatalogServer("file://" + warehouse, auth, config, "wh").initDispatcher(auth);
        // A listener of our own, so that the address is the numeric loopback one and commits come one at a time.
        MockWebServer server = new MockWebServer();
        server.setDispatcher(
                new Dispatcher() {
                    @Override
                    public synchronized MockResponse dispatch(RecordedRequest request) throws InterruptedException {
                        return paimon.dispatch(request);
                    }
                });
        server.setServerSocketFactory(new PromptSockets());
        server.start(InetAddress.getByName("127.0.0.1"), 0);
        return "http://127.0.0.1:" + server.getPort();
    }

    /** Otherwise each reply waits some 40 ms for the acknowledgement of its headers. */
    private static final class PromptSockets extends ServerSocketFactory {
        @Override
        public ServerSocket createServerSocket() throws IOException {
            return new ServerSocket() {
                @Override
                public Socket accept() throws IOException {
                    Socket socket = super.accept();
                    socket.setTcpNoDelay(true);
                    return socket;
                }
            };
        }

        @Override
        public ServerSocket createServerSocket(int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog) {
            throw new UnsupportedOperationException();
        }

        @Override
        public ServerSocket createServerSocket(int port, int backlog, InetAddress address) {
            throw new UnsupportedOperationException();
        }
    }

    /** The server compares a request's Authorization with the one that this gives. */
    private static AuthProvider authOf(String kind) {
        if (kind.equals("bear")) {
            return new BearTokenAuthProvider("test-token");
        }
        DLFRequestSigner signer = kind.equals("openapi") ? new DLFOpenApiSigner() : new DLFDefaultSigner("cn-hangzhou");
        // Paimon's own provider would sign with a new date and nonce, so its signers get those that were sent.
        return (sent, request) -> {
            Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            headers.putAll(sent);
            try {
                Map<String, String> own = signer.signHeaders(request.data(), Instant.now(), null, "host");
                if (own.containsKey("Content-MD5")) {
                    headers.put("Content-MD5", own.get("Content-MD5"));
                }
                return Map.of("Authorization", signer.authorization(request, KEYS, "host", headers));
            } catch (Exception unsigned) {
                return Map.of("Authorization", "none that a client sends");
            }
        };
    }
}
