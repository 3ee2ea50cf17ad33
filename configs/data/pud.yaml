format: conllu
public: pud/PUD.conllu
path: null
every: 1
