{# What `dbt clone` does for one model. An Iceberg table becomes a copy, and anything else a view of the deferred relation. #}
{% macro clone() %}
  {% set existing = load_cached_relation(this) %}
  {% if not defer_relation or (existing and not flags.FULL_REFRESH) %}
    {{ return({'relations': []}) }}
  {% endif %}

  {% set deferred = load_cached_relation(defer_relation) %}
  {% set kind = 'table' if deferred and deferred.is_table and config.get('file_format') == 'iceberg' else 'view' %}
  {% set made = this.incorporate(type=kind) %}
  {% if existing and not (kind == 'table' and calve.is_copy(existing)) %}
    {% do adapter.drop_relation(existing) %}
  {% endif %}

  {% call statement('main') %}
    {% if kind == 'table' %}
      create or replace table {{ made }} shallow clone {{ defer_relation }}
    {% else %}
      create or replace view {{ made }} as select * from {{ defer_relation }}
    {% endif %}
  {% endcall %}
  {% do apply_grants(made, config.get('grants'), should_revoke=should_revoke(existing, full_refresh_mode=True)) %}
  {% do persist_docs(made, model) %}
  {{ return({'relations': [made]}) }}
{% endmacro %}
