name: wordpiece
model: google-bert/bert-base-uncased
dimensions: 300
