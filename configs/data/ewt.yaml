# The dev set of UD English-EWT, on which the constants of trees=content were chosen.
format: conllu
public: ewt/en_ewt-ud-dev.conllu
path: null
every: 1
