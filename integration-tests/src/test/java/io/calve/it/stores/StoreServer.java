package io.calve.it.stores;

import java.util.Map;
import java.util.function.BiPredicate;

/** The server behind a {@link Store}. */
interface StoreServer {
  /** The bucket or the top folder, as its FileIO spells it. */
  String root();

  /** The FileIO, with whatever endpoint and static credentials it needs. */
  Map<String, String> properties();

  /** Denies these accesses to these paths from now on, and no others. */
  void refuse(BiPredicate<Store.Access, String> which);
}
