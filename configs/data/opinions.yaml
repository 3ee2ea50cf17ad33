# Restaurant's test sentences, with each aspect linked to its opinion words.
format: aste
public: aste/14res/test_triplets.txt
path: null
every: 1
