package io.calve.it.safety;

import io.calve.it.safety.Step.Kind;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.iceberg.rest.ErrorHandler;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.responses.ErrorResponse;

/** Iceberg's REST client, where each request is a {@link Step} that {@link RestRoutes} answers. */
public final class FaultyRestCatalog extends RESTCatalog {
  public FaultyRestCatalog() {
    super(options -> client(new RestRoutes(options)));
  }

  // A proxy, because RESTClient has other overloads in each version of Iceberg.
  private static RESTClient client(RestRoutes routes) {
    InvocationHandler handler =
        (self, method, arguments) ->
            switch (method.getName()) {
              case "withAuthSession" -> self;
              case "close" -> null;
              case "hashCode" -> System.identityHashCode(self);
              case "equals" -> self == arguments[0];
              case "toString" -> "a REST client in this process";
              default -> send(routes, method, arguments);
            };
    return (RESTClient)
        Proxy.newProxyInstance(
            RESTClient.class.getClassLoader(), new Class<?>[] {RESTClient.class}, handler);
  }

  private static Object send(RestRoutes routes, Method method, Object[] arguments) {
    String verb = method.getName();
    String path = (String) arguments[0];
    RESTRequest body = find(RESTRequest.class, arguments);
    Supplier<Object> request = () -> Steps.unseen(() -> routes.answer(verb, path, body));
    boolean reads = verb.equals("get") || verb.equals("head") || RestRoutes.onlyStages(body);
    Step step = new Step(reads ? Kind.LOAD : Kind.COMMIT, verb + " " + path);

    Fault fault = Steps.begin(step);
    Object answer = fault == Fault.BEFORE ? null : request.get();
    if (fault == Fault.REPEAT) {
      answer = request.get();
    } else if (fault != Fault.NONE) {
      answer = ErrorResponse.builder().responseCode(504).withMessage(Fault.message(step)).build();
    }
    if (answer instanceof ErrorResponse error) {
      find(ErrorHandler.class, arguments).accept(error);
    }
    return answer;
  }

  private static <T> T find(Class<T> type, Object[] arguments) {
    return Arrays.stream(arguments).filter(type::isInstance).map(type::cast).findAny().orElse(null);
  }
}
