<?xml version="1.0" encoding="utf-8"?>
{% import "say.jinja" as say %}
{% macro case(view, test, suite) %}
    <testcase classname="{{ suite }}" name="{{ test.name }}">
    {% set note = test.rows | map(attribute="note") | select | first | default("no data") %}
    {% if test.outcome == "error" %}
      <error message="{{ 'The model raised errors on ' ~ words.plural(test.errors, 'input') if test.errors else note }}">
      {%- for notice in view.run.notices[:10] %}{{ notice }}
{% endfor %}</error>
    {% endif %}
    {% if test.failing_rows %}
      <failure message="{{ view.finding(test.failing_rows[0]) }}">
      {%- for row in test.failing_rows[:10] %}{{ view.finding(row) }}
{% for example in view.examples(row) %}  {{ example }}
{% endfor %}{% endfor %}</failure>
    {% elif test.outcome == "no_data" and (test.name in view.empty or test.rows[0].category in view.empty) %}
      <error message="{{ note }}"/>
    {% elif test.outcome in ("no_data", "undecided") %}
      <skipped message="{{ note if test.outcome == 'no_data' else 'Undecided: more data could turn it' }}"/>
    {% endif %}
      <system-out>
      {%- for row in test.key_rows %}{{ words.figures_text(row) }}: {{ test.gate.outcome([row]) | replace("_", " ") }}
{% endfor %}</system-out>
    </testcase>
{% endmacro %}
{% macro counts(body) %}tests="{{ body.count('<testcase ' | safe) }}" failures="{{ body.count('<failure ' | safe) }}" errors="{{ body.count('<error ' | safe) }}"{% endmacro %}
{% macro suite(view, name) %}
  {% set name = (view.name if runs | length > 1 else "probemark") ~ "." ~ name %}
  {% set body = caller(name) %}
  <testsuite name="{{ name }}" {{ counts(body) }} skipped="{{ body.count('<skipped ' | safe) }}">
    <properties>
      {% for key in ["model", "seed", "verdict"] %}
      <property name="{{ key }}" value="{{ view.run[key] }}"/>
      {% endfor %}
    </properties>
{{ body }}  </testsuite>
{% endmacro %}
{% set suites %}
{% for view in runs %}
  {% for category, tests in view.categories.items() %}
    {% call(name) suite(view, category) %}{% for test in tests %}{{ case(view, test, name) }}{% endfor %}{% endcall %}
  {% endfor %}
  {# CI must not show green for a run whose exit status is not 0, even if no test is to blame. #}
  {% if view.run.exit_status and not (view.empty or view.counts["error"] or view.tests | selectattr("failing_rows") | list) %}
    {% call(name) suite(view, "run") %}
    <testcase classname="{{ name }}" name="verdict"><{{ "failure" if view.run.exit_status == 1 else "error" }} message="{{ say.headline(view) }}"/></testcase>
    {% endcall %}
  {% endif %}
{% endfor %}
{% endset %}
<testsuites name="probemark" {{ counts(suites) }}>
{{ suites }}</testsuites>
