name: calve
version: "1.0.0"
config-version: 2
require-dbt-version: ">=1.6.0"
