"""What a job leaves behind: its folder, result, model and W&B run."""
