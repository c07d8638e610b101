package io.calve.it.safety;

import io.calve.it.safety.Step.Kind;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Map;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.jdbc.JdbcClientPool;

/** Iceberg's JDBC catalog, where each SQL statement is a {@link Step}. */
public final class FaultyJdbcCatalog extends JdbcCatalog {
  public FaultyJdbcCatalog() {
    super(null, Pool::new, true);
  }

  private static final class Pool extends JdbcClientPool {
    Pool(Map<String, String> options) {
      // A rival that is held at a statement keeps its connection.
      super(8, options.get("uri"), options);
    }

    @Override
    protected Connection newClient() {
      Connection real = super.newClient();
      return proxy(
          Connection.class,
          (self, method, arguments) -> {
            Object result = invoke(real, method, arguments);
            return result instanceof PreparedStatement statement
                ? watched(statement, (String) arguments[0])
                : result;
          });
    }
  }

  private static PreparedStatement watched(PreparedStatement real, String sql) {
    Step step =
        new Step(
            sql.startsWith("SELECT") ? Kind.LOAD : Kind.COMMIT,
            sql.substring(0, Math.min(sql.length(), 40)));
    return proxy(
        PreparedStatement.class,
        (self, method, arguments) -> {
          Fault fault = method.getName().startsWith("execute") ? Steps.begin(step) : Fault.NONE;
          if (fault == Fault.AFTER || fault == Fault.REPEAT) {
            invoke(real, method, arguments);
          }
          if (fault == Fault.BEFORE || fault == Fault.AFTER) {
            throw new SQLException(Fault.message(step), "HY000");
          }
          return invoke(real, method, arguments);
        });
  }

  private static Object invoke(Object real, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(real, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(Pool.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
