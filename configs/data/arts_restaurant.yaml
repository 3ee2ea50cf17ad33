# ARTS (Xing et al., 2020) rewrites each test example. `absc evaluate RUN arts_restaurant` scores it.
defaults:
  - restaurant_xml
  - _self_

test: arts/rest_test_enriched.json
