# scripts/calve watch --config examples/sink.yaml --source landing/orders
sink:
  iceberg-table:
    catalogReferenceName: lake
    tableIdentifier: prod.orders
    tableSchema: id bigint, customer string, amount decimal(10, 2), ts timestamp
    partitionSpec: days(ts)
    retry:
      retryCount: 3
    exceptionHandler: log
