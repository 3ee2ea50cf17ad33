name: spacy
pipeline: en_core_web_lg
