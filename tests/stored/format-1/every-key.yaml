task: ner
seed: 3
plugins: []
label_map: {PERSON: PER, DATE: null}
custom_data:
  - {data: {High-income: [Zubrowka]}, test_name: Country-Economic-Bias, task: bias, append: true}
model: {model: "stand_ins.py:capitals", hub: custom, type: any, model_id: v1}
model_parameters:
  {model_id: v0, device: cpu, batch_size: 2, timeout: 30, concurrency: 1, retries: 0, base_url: null,
   max_tokens: 9, max_tokens_field: max_tokens, temperature: 0, top_p: 1, reasoning_effort: low,
   entity_types: [PER], request_field: text, reply_field: ents, entity_fields: {label: type},
   headers: {X-Team: a}, offsets: characters, precision: null, other-model: {batch_size: 1}}
data:
  {data_source: data.conll, source: null, feature_column: 1, target_column: 2, pos_tag: pos, chunk_tag: chunk,
   format: conll, encoding: utf-8, delimiter: space, text_column: 1, tag_column: 2, sentence_column: null,
   group_column: null, tag_names: null, scheme: IOB2, split: null, subset: null, sheet: null, language: en,
   doc_wise: false, skip_bad_rows: true, keep_misaligned: true}
tests:
  defaults: {min_pass_rate: 0.5, min_score: 0.5}
  accuracy:
    min_f1_score: {min_score: {PER: 0.9}, mark_ranges: [0, 0.2, 0.4, 0.6, 1]}
    degradation_analysis:
  robustness:
    uppercase: {min_pass_rate: 0.1, prob: 1.0, parameters: {count: 1}}
    multiple_perturbations: {perturbations1: [lowercase, add_typo], min_pass_rate: 0}
  bias: [replace_to_high_income_country]
  fairness:
    min_gender_f1_score: {min_score: 0.1, max_gap: 0.9}
    max_gender_f1_score: {max_score: 1}
    name_audit: {max_gap: 1}
  representation:
    min_label_representation_count: {min_count: 1}
    min_label_representation_proportion: {min_proportion: 0.1}
  performance:
    speed: {min_pass_rate: 1, unit: words/min}
