-- What dbt-core 1.11.7 and dbt-spark 1.11.0rc1 sent for examples/dbt/shop, without their comments.
-- dbt deps
-- dbt run
show databases
create schema if not exists prod
-- refused: show table extended in prod like '*'
show tables in prod like '*'
create or replace table prod.orders using iceberg as select id, id * 10 as amount from range(1, 2 + 1)
show tables in prod
drop table if exists prod.revenue
create or replace table prod.revenue using iceberg as select sum(amount) as total from prod.orders
-- dbt clone --target pr --state state
show databases
create schema if not exists pr_1
-- refused: show table extended in pr_1 like '*'
show tables in pr_1 like '*'
-- refused: show table extended in prod like '*'
show tables in prod like '*'
describe extended prod.orders
describe extended prod.revenue
create or replace table pr_1.orders shallow clone prod.orders
create or replace table pr_1.revenue shallow clone prod.revenue
-- dbt run --target pr --vars {"last_order":3}
show databases
-- refused: show table extended in pr_1 like '*'
show tables in pr_1 like '*'
describe extended pr_1.orders
describe extended pr_1.revenue
create or replace temporary view orders__dbt_tmp as select id, id * 10 as amount from range(1, 3 + 1) where id > (select max(id) from pr_1.orders)
describe extended pr_1.orders
merge into pr_1.orders as DBT_INTERNAL_DEST using orders__dbt_tmp as DBT_INTERNAL_SOURCE on DBT_INTERNAL_SOURCE.id = DBT_INTERNAL_DEST.id when matched then update set * when not matched then insert *
create or replace table pr_1.revenue using iceberg as select sum(amount) as total from pr_1.orders
-- dbt run --target pr --full-refresh --vars {"last_order":4}
show databases
-- refused: show table extended in pr_1 like '*'
show tables in pr_1 like '*'
describe extended pr_1.orders
describe extended pr_1.revenue
show tables in pr_1
show tblproperties pr_1.orders
create or replace table pr_1.orders using iceberg as select id, id * 10 as amount from range(1, 4 + 1)
create or replace table pr_1.revenue using iceberg as select sum(amount) as total from pr_1.orders
-- dbt clone --target pr --state state --full-refresh
show databases
-- refused: show table extended in pr_1 like '*'
show tables in pr_1 like '*'
describe extended pr_1.orders
describe extended pr_1.revenue
-- refused: show table extended in prod like '*'
show tables in prod like '*'
describe extended prod.orders
describe extended prod.revenue
show tables in pr_1
show tblproperties pr_1.orders
create or replace table pr_1.orders shallow clone prod.orders
show tables in pr_1
show tblproperties pr_1.revenue
create or replace table pr_1.revenue shallow clone prod.revenue
-- dbt run-operation dropit --target pr --args {"n":"orders"}
show tables in pr_1
show tblproperties pr_1.orders
call system.drop_snapshot_table('pr_1.orders')
-- dbt run-operation dropit --target pr --args {"n":"revenue"}
show tables in pr_1
show tblproperties pr_1.revenue
call system.drop_snapshot_table('pr_1.revenue')
-- dbt run-operation dropit --target pr --args {"n":"nothing"}
show tables in pr_1
drop table if exists pr_1.nothing
