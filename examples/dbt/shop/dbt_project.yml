name: shop
version: "1.0.0"
config-version: 2
profile: shop

dispatch:
  - macro_namespace: dbt
    search_order: [shop, calve, dbt]

models:
  shop:
    +file_format: iceberg
