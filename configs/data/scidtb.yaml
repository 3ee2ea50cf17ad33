format: scidtb
public: scidtb/test/gold
path: null
every: 1
