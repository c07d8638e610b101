{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }}

select id, id * 10 as amount from range(1, {{ var('last_order', 2) }} + 1)
{% if is_incremental() %}
where id > (select max(id) from {{ this }})
{% endif %}
