"""One file a task: its settings, its data, its work, its scores and its caveats."""
