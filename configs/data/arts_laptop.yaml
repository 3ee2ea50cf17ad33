# ARTS (Xing et al., 2020) rewrites each test example. `absc evaluate RUN arts_laptop` scores it.
defaults:
  - laptop_xml
  - _self_

test: arts/laptop_test_enriched.json
