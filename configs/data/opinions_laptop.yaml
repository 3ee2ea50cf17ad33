defaults:
  - opinions
  - _self_

public: aste/14lap/test_triplets.txt
