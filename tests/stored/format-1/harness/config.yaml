tests:
  defaults:
    min_pass_rate: 0.7
  accuracy:
  - min_f1_score
  robustness:
  - uppercase
  - add_context
  bias:
  - replace_to_low_income_country
  fairness:
  - country_audit
custom_data:
- data:
    Low-income:
    - Zubrowka
  test_name: Country-Economic-Bias
