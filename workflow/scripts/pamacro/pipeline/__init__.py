"""The workflow's machinery: how a study is cut into jobs, and what each job and command does."""
