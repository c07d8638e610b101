{# Drops a copy through Calve, which deletes its files and releases its pin. #}
{% macro spark__drop_relation(relation) %}
  {% if not calve.is_copy(relation) %}
    {{ dbt.spark__drop_relation(relation) }}
  {% elif not calve.is_about_to_be_replaced(relation) %}
    {% do run_query('call system.drop_snapshot_table(' ~ calve.literal(relation) ~ ')') %}
  {% endif %}
{% endmacro %}

{% macro is_copy(relation) %}
  {# dbt drops a table that may not exist, and has taken it out of its cache by now. #}
  {{ return(
    relation.is_table and relation.schema
    and relation.identifier | lower in run_query('show tables in ' ~ relation.without_identifier()).columns[1].values() | map('lower')
    and 'calve.copy' in run_query('show tblproperties ' ~ relation).columns[0].values()) }}
{% endmacro %}

{# A full refresh drops a model and then runs CREATE OR REPLACE. Without the drop, the table stays a copy that can be published. #}
{% macro is_about_to_be_replaced(relation) %}
  {% for node in graph.nodes.values() if flags.WHICH in ['run', 'build', 'retry']
       and node.schema | lower == relation.schema | lower and node.alias | lower == relation.identifier | lower
       and node.config.materialized == 'incremental' and node.config.get('file_format') == 'iceberg' %}
    {{ return(true) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}

{% macro literal(name) %}
  {{ return("'" ~ (name | string | replace("\\", "\\\\") | replace("'", "\\'")) ~ "'") }}
{% endmacro %}
