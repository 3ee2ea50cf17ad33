source: local
train: ??? # A file or a list of files, as are dev and test.
dev: null
test: null
held_out: 0.1 # The share of training sentences that stands in for a missing dev or test file.
folds: null # Cross-validate: split the training sentences into this many parts, and test on `fold`.
labels: null # Label names, as in {0:negative,1:neutral,2:positive}; null as a name drops a label.
skip_invalid: false # Skip and count unusable examples, in place of an error.
columns: null # Which column holds a field, as in {text:Comment,aspect:Topic,category:null}.
offsets: null # What offsets count, if the file leaves that open: characters or utf-16.
