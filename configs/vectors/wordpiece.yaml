name: wordpiece
model: google-bert/bert-base-uncased
revision: null
dimensions: 300
