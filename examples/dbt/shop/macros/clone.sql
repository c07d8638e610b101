{# dbt lets only a project itself replace a built-in materialization. #}
{% materialization clone, adapter='spark' %}
  {{ return(calve.clone()) }}
{% endmaterialization %}
